#include "dispatcher.hpp"

#include <cmath>
#include <set>

#include "gpubuild/os/process_tree.hpp"
#include "gpubuild/util/format.hpp"
#include "gpubuild/util/units.hpp"

namespace gpubuild::schedule {
namespace {

using State = Job::State;

// The build tool starts its launchers one by one; after this long a pause it has no more.
constexpr double k_quiet_seconds = 0.015;
// When it has started many at once, the machine is busy and a pause means less.
constexpr size_t k_crowd = 16;
constexpr double k_quiet_seconds_in_crowd = 0.05;
constexpr double k_longest_gathering = 0.5;
// Memory is sampled often enough to see a job that grows this fast before it breaks the budget.
constexpr double k_fastest_growth = 1.0 * k_gibibyte;
constexpr double k_shortest_sample_interval = 0.01;
constexpr double k_longest_sample_interval = 0.1;
constexpr int k_most_retries_after_kill = 2;

}  // namespace

double Dispatcher::now() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - m_start).count();
}

const Job* Dispatcher::job(JobId id) const {
  return m_queue && m_queue->jobs().contains(id) ? &m_queue->jobs().at(id) : nullptr;
}

std::vector<std::pair<JobId, const os::Handle*>> Dispatcher::handles() const {
  std::vector<std::pair<JobId, const os::Handle*>> all;
  all.reserve(m_peers.size());
  for (const auto& [id, peer] : m_peers) all.emplace_back(id, &peer.handle);
  return all;
}

std::chrono::milliseconds Dispatcher::patience() const {
  if (!m_queue || m_queue->jobs().empty()) return std::chrono::hours(1);
  const double quiet_at = m_last_arrival + k_quiet_seconds;
  const double next = quiet_at > now() ? std::min(quiet_at, m_next_sample) : m_next_sample;
  return std::chrono::milliseconds(std::max(1LL, std::llround(std::ceil((next - now()) * 1000))));
}

void Dispatcher::connect(const os::Handle& socket) {
  m_peers[++m_last_id].handle = socket;
}

void Dispatcher::on_ready(JobId id) {
  Peer& peer = m_peers.at(id);
  if (peer.is_shell) return on_end(id, Ending::done, 0);
  if (!os::receive(peer.handle, peer.input)) return drop(id);
  if (!peer.input.ends_with('\n')) return;

  const std::string line(split_once(std::exchange(peer.input, {}), "\n").first);
  const Words words = split(line);
  const auto ending = words.size() == 3 && words[0] == "end"
                          ? parse_name<Ending>(k_ending_names, words[1])
                          : std::nullopt;
  if (const auto request = parse_request_line(line); request && job(id) == nullptr) {
    on_request(id, *request);
  } else if (ending && job(id) != nullptr && job(id)->state != State::waiting) {
    on_end(id, *ending, parse_integer(words[2]).value_or(0));
  } else {
    drop(id);
  }
}

void Dispatcher::on_request(JobId id, Request request) {
  if (!m_queue) {
    m_queue.emplace(m_timeline.capacity = {m_setup.cores, m_setup.budget()});
    m_history = read_history(m_setup.history_file);
    // Longest first needs a choice, so the first jobs wait for the rest to arrive.
    m_is_gathering = true;
    m_first_arrival = now();
  }
  const JobId parent = enclosing_job(request.process);
  if (parent != 0 && job(parent)->request.process == request.process) {
    grant(id, 1);  // a further line of a custom command that has its turn
    return drop(id);
  }
  m_last_arrival = now();
  if (is_within(request.name, m_setup.build_dir))
    request.name = Path(request.name).lexically_relative(m_setup.build_dir).generic_string();
  Job fresh{.id = id, .request = request, .parent = parent};
  if (const auto found = m_history.find(request.name); found != m_history.end()) {
    fresh.known = found->second.for_architectures(request.architectures);
  }
  m_queue->add(fresh);
}

JobId Dispatcher::enclosing_job(os::ProcessId process) const {
  std::map<os::ProcessId, JobId> shells;
  for (const auto& [id, peer] : m_peers) {
    if (peer.is_shell) shells[job(id)->request.process] = id;
  }
  for (; !shells.empty() && process > 1 && process != os::current_process();
       process = os::parent_of(process)) {
    if (shells.contains(process)) return shells.at(process);
  }
  return 0;
}

void Dispatcher::on_end(JobId id, Ending ending, int64_t largest_process) {
  // A sample can miss a short peak, which the kernel knows for each single process.
  if (largest_process > job(id)->peak) m_queue->observe(id, largest_process);
  const Job ended = *job(id);
  const std::string& name = ended.request.name;
  if (ended.state == State::stopping) ending = Ending::stopped;
  const double seconds = now() - ended.started;
  m_timeline.spans.push_back(
      {name, ended.request.role, ending, ended.started, seconds, ended.peak, ended.threads});

  Peer& peer = m_peers.at(id);
  if (ending == Ending::killed && ++peer.kills <= k_most_retries_after_kill) {
    m_notices.warn(
        format("{} was killed at {}, probably for want of memory; trying it again, alone",
               display_name(name), format_size(ended.peak)));
    return m_queue->retry(id, now());
  }
  if (ending == Ending::stopped) return m_queue->retry(id, now());

  if (ended.peak > m_queue->capacity().bytes) {
    m_notices.warn(format("{} needs {}, more than the whole budget of {}; it has to run alone",
                          display_name(name), format_size(ended.peak),
                          format_size(m_queue->capacity().bytes)));
  }
  std::optional<Cost> cost;
  if (ending == Ending::done) {
    cost = {seconds * ended.threads, std::max(largest_process, ended.peak / ended.threads),
            ended.request.architectures};
    // Under Make each line of a custom command is a job, and they share their name.
    Cost& news = m_news[name];
    news = {std::max(news.seconds, cost->seconds), std::max(news.bytes, cost->bytes),
            cost->architectures};
  }
  if (!peer.is_shell) os::send(peer.handle, "over\n");
  drop(id, cost);
}

void Dispatcher::drop(JobId id, const std::optional<Cost>& cost) {
  if (job(id) != nullptr) m_queue->remove(id, cost);
  m_peers.erase(id);
}

void Dispatcher::grant(JobId id, int threads) {
  os::send(m_peers.at(id).handle, format("go {}\n", threads));
}

void Dispatcher::start(JobId id) {
  const Job& started = *job(id);
  const os::Handle shell = started.request.role == Role::custom
                               ? os::watch_process(started.request.process)
                               : os::Handle();
  grant(id, started.threads);
  if (started.request.role == Role::custom) m_peers.at(id) = {.handle = shell, .is_shell = true};
}

void Dispatcher::measure() {
  std::set<os::ProcessId> roots;
  std::vector<JobId> running;
  for (const auto& [id, candidate] : m_queue->jobs()) {
    if (candidate.parent != 0) roots.insert(candidate.request.process);
    if (candidate.state != State::waiting) running.push_back(id);
  }
  for (const JobId id : running) {
    const os::ProcessId root = job(id)->request.process;
    const Peer& peer = m_peers.at(id);
    if (peer.is_shell && !peer.handle && !os::is_running(root)) {
      on_end(id, Ending::done, 0);  // on a system that cannot watch a process
      continue;
    }
    // The jobs of a nested build answer for themselves.
    int64_t bytes = peer.is_shell ? os::resident_bytes(root) : 0;
    for (const os::ProcessId process : os::descendants(root, roots))
      bytes += os::resident_bytes(process);
    m_queue->observe(id, bytes);
  }
  const int64_t in_use = m_queue->bytes_in_use();
  m_timeline.add_sample({now(), in_use});
  const double headroom = static_cast<double>(m_queue->capacity().bytes - in_use);
  m_next_sample = now() + std::clamp(headroom / k_fastest_growth / m_setup.cores,
                                     k_shortest_sample_interval, k_longest_sample_interval);

  m_queue->choose_victims(now());
  for (const JobId id : running) {
    // Again at each sample, in case the launcher was just starting its compiler.
    if (job(id) == nullptr || job(id)->state != State::stopping) continue;
    for (const os::ProcessId process : os::descendants(job(id)->request.process))
      os::kill_tree(process);
  }
}

void Dispatcher::advance() {
  if (!m_queue) return;
  if (now() >= m_next_sample) measure();
  const bool all_have_arrived = now() >= m_last_arrival + k_quiet_seconds;
  const bool is_quiet = m_peers.size() < k_crowd
                            ? all_have_arrived
                            : now() >= m_last_arrival + k_quiet_seconds_in_crowd;
  m_is_gathering = m_is_gathering && !is_quiet && now() < m_first_arrival + k_longest_gathering;
  if (m_is_gathering) return;
  for (const JobId id : m_queue->admit(now(), all_have_arrived)) start(id);
}

Activity Dispatcher::activity(int64_t unfinished) const {
  if (!m_queue) return {};
  const int64_t unseen = std::max<int64_t>(0, unfinished - std::ssize(m_queue->jobs()));
  Activity activity{m_queue->bytes_in_use(), m_queue->capacity().bytes,
                    m_queue->seconds_left(now(), unseen)};
  for (const auto& [id, candidate] : m_queue->jobs()) {
    if (candidate.state == State::running)
      activity.running.emplace_back(display_name(candidate.request.name),
                                    now() - candidate.started);
  }
  std::sort(activity.running.begin(), activity.running.end(),
            [](const auto& a, const auto& b) { return a.second > b.second; });
  return activity;
}

// For `matrix`. Only a build that compiled nearly everything tells what an architecture costs.
void Dispatcher::add_processor_costs() {
  if (m_news.empty() || m_timeline.count(Ending::hit) > 0 ||
      m_news.size() * 3 < m_history.size() * 2)
    return;
  double seconds = 0;
  for (const auto& [name, cost] : m_news) seconds += cost.seconds;
  for (const std::string& processor : m_setup.processors)
    m_news[processor_entry(processor)] = {seconds / static_cast<double>(m_setup.processors.size())};
}

Timeline Dispatcher::finish(bool is_complete) {
  for (const auto& [id, handle] : handles()) {
    if (m_peers.at(id).is_shell) on_end(id, Ending::done, 0);
  }
  m_peers.clear();
  if (is_complete) add_processor_costs();
  update_history(m_setup.history_file, m_news);
  return m_timeline;
}

}  // namespace gpubuild::schedule
