#include "gpubuild/schedule/server.hpp"

#include "gpubuild/base/format.hpp"
#include "gpubuild/base/os/system.hpp"
#include "gpubuild/model/host/limits.hpp"

namespace gpubuild::schedule {
namespace {

// The cache folder may be shared with other machines, and with containers that have a limit of
// their own.
Path claims_file(const Environment& environment) {
  const Path cache = os::cache_folder(environment);
  if (cache.empty()) return {};
  const std::string pool =
      format("{} {}", os::host_name(), host::detect_limits(environment).memory.amount);
  return cache / "running" / digest(pool) / std::to_string(os::current_process());
}

class RealMachine : public Machine {
public:
  explicit RealMachine(std::optional<int64_t> memory) : m_memory(memory) {}

  double seconds() override {
    return os::Seconds(std::chrono::steady_clock::now().time_since_epoch()).count();
  }

  void exclusively(const std::function<void()>& decide) override {
    memory_budget().exclusively(decide);
  }
  Budget budget(int64_t used) override { return memory_budget().budget(used, seconds()); }
  void publish(Claim claim) override { memory_budget().publish(claim, seconds()); }

  os::Usage usage(const JobSpec& job, const std::set<os::ProcessId>& other_jobs) override {
    const os::Usage below = os::usage_below(job.process, other_jobs);
    const os::Usage own = job.role == Role::custom ? os::usage_of(job.process) : os::Usage();
    return {below.bytes + own.bytes, below.cpu_seconds + own.cpu_seconds};
  }

  os::ProcessId parent_of(os::ProcessId process) override {
    const os::ProcessId parent = os::parent_of(process);
    return parent <= 1 || parent == os::current_process() ? 0 : parent;
  }

  bool is_running(os::ProcessId process) override { return os::is_running(process); }

  void kill_below(os::ProcessId process) override {
    for (const os::ProcessId member : os::descendants(process)) os::kill_tree(member);
  }

private:
  MemoryBudget& memory_budget() {
    if (!m_budget) {
      m_budget.emplace(MemoryBudget::Setup{m_memory,
                                           [] { return host::available_memory(os::environment()); },
                                           claims_file(os::environment())});
    }
    return *m_budget;
  }

  std::optional<int64_t> m_memory;
  std::optional<MemoryBudget> m_budget;
};

}  // namespace

Server::Server(int cores, std::optional<int64_t> memory)
    : m_machine(std::make_unique<RealMachine>(memory)),
      m_scheduler(cores, *m_machine),
      m_timer([this] { advance(); }),
      m_listener(socket_file(), [this](const os::Connection& connection) { accept(connection); }) {}

Path Server::jobserver(int jobs) {
  const Path file = m_folder.path() / "jobserver";
  if (!m_jobserver)
    m_jobserver = os::make_named_pipe(file, std::string(static_cast<size_t>(jobs), '+'));
  return m_jobserver ? file : Path();
}

void Server::accept(const os::Connection& connection) {
  const PeerId peer = ++m_last_peer;
  m_peers.emplace(peer, Peer{connection});
  connection.on_message([this, peer](const auto& text) { receive(peer, text); });
}

void Server::receive(PeerId peer, const std::optional<std::string>& text) {
  const auto message = text ? parse_message(*text) : std::nullopt;
  Peer& sender = m_peers.at(peer);
  if (const auto* wanted = message ? std::get_if<About<JobSpec>>(&*message) : nullptr) {
    submit(peer, *wanted);
  } else if (const auto* ended = message ? std::get_if<About<Report>>(&*message) : nullptr) {
    m_scheduler.end(sender.jobs[ended->job], ended->body);
  } else if (const auto* query = message ? std::get_if<CountQuery>(&*message) : nullptr) {
    sender.connection.send(message_text(m_scheduler.take_cache_figures(query->build_dir)));
  } else {
    for (const auto& [number, id] : sender.jobs) {
      if (!m_shells.contains(id)) m_scheduler.drop(id);
    }
    m_peers.erase(peer);
  }
  advance();
}

void Server::submit(PeerId peer, About<JobSpec> wanted) {
  std::map<JobId, JobId>& jobs = m_peers.at(peer).jobs;
  const os::ProcessId shell = wanted.body.role == Role::custom ? wanted.body.process : 0;
  const auto answer = [this, peer, shell, number = wanted.job](JobId id, Order order) {
    if (order.kind == Order::Kind::over) m_shells.erase(id);
    if (shell != 0 && order.kind == Order::Kind::run && m_scheduler.is_queued(id)) {
      m_shells.try_emplace(id, shell, [this, id] {
        m_scheduler.end(id, {});
        advance();
      });
    }
    if (m_peers.contains(peer))
      m_peers.at(peer).connection.send(message_text(About<Order>{number, order}));
  };
  m_scheduler.drop(jobs[wanted.job]);  // if the number has been used before
  jobs[wanted.job] = m_scheduler.submit(std::move(wanted.body), answer);
}

void Server::advance() {
  if (const auto delay = m_scheduler.advance()) m_timer.start(os::Seconds(*delay));
}

Turn::Turn(Server& server, const BuildSetup& setup, const std::string& name)
    : m_server(server), m_build_dir(setup.build_dir) {
  server.scheduler().begin_build(setup);
  m_job = server.scheduler().submit({.role = Role::custom, .name = name, .build_dir = m_build_dir},
                                    [this](JobId, Order order) {
                                      if (!m_order) m_order = order.kind;
                                    });
  server.advance();
  os::wait_until([&] { return m_order.has_value(); });
}

Turn::~Turn() {
  if (!m_build_dir.empty()) finish(false);
}

Timeline Turn::finish(bool has_succeeded) {
  Timeline timeline =
      m_server.scheduler().finish_build(std::exchange(m_build_dir, {}), has_succeeded);
  m_server.advance();
  return timeline;
}

}  // namespace gpubuild::schedule
