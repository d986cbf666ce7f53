#include "gpubuild/schedule/scheduler.hpp"

#include "gpubuild/base/format.hpp"
#include "gpubuild/base/units.hpp"

namespace gpubuild::schedule {
namespace {

using State = Job::State;

// The build tool starts its launchers one by one; after this long a pause it has no more.
constexpr double k_quiet_seconds = 0.015;
// When the tool has started many launchers at once, the machine is busy and a pause means less.
constexpr size_t k_crowd = 16;
constexpr double k_quiet_seconds_in_crowd = 0.05;
constexpr double k_longest_gathering = 0.5;
// Memory is sampled often enough to see a job that grows this fast before it breaks the budget.
constexpr double k_fastest_growth = 1.0 * k_gibibyte;
constexpr double k_shortest_sample_interval = 0.01;
constexpr double k_longest_sample_interval = 0.1;
// A gap this long between two samples means that gpubuild was suspended, as by Ctrl-Z.
constexpr double k_shortest_pause = 0.7;
constexpr int k_most_retries_after_kill = 2;

}  // namespace

double Scheduler::now() {
  const double reading = m_machine.seconds();
  const double gap = reading - std::exchange(m_last_reading, reading);
  if (gap >= k_shortest_pause && m_queue && !m_queue->jobs().empty()) m_pauses += gap;
  return reading - m_pauses;
}

const Job* Scheduler::job(JobId id) const {
  return m_queue && m_queue->jobs().contains(id) ? &m_queue->jobs().at(id) : nullptr;
}

void Scheduler::answer(JobId id, Order::Kind kind, int threads) {
  const Ticket& ticket = m_tickets.at(id);
  ticket.answer(id, {kind, threads, !m_builds_without_remote.contains(ticket.build_dir)});
}

void Scheduler::begin_build(const BuildSetup& setup) {
  m_builds.insert_or_assign(setup.build_dir, Build(setup, now()));
}

// A nested build prints its failures in the same words, and its command may ignore them. So a
// failure counts only for a job of this build that has ended.
bool Scheduler::confirm_failure(const Path& build_dir, const std::string& file) {
  Build& build = m_builds.at(build_dir);
  const std::string name = build.short_name(file);
  if (!build.has_begun(name)) return false;
  for (const auto& [id, ticket] : m_tickets) {
    const Job* other = ticket.build == &build ? job(id) : nullptr;
    if (other != nullptr && other->parent == 0 && other->has_started() &&
        file_made_by(other->spec) == name && m_machine.is_running(other->spec.process))
      return false;
  }
  build.confirm_failure(name);
  return true;
}

Timeline Scheduler::finish_build(const Path& build_dir, bool is_complete) {
  Build& build = m_builds.at(build_dir);
  for (const auto& [id, ticket] : std::map(m_tickets)) {
    if (ticket.build != &build) continue;
    if (job(id) != nullptr && job(id)->has_started() && job(id)->spec.role == Role::custom)
      end(id, {is_complete ? Ending::done : Ending::failed});
    drop(id);
  }
  Timeline timeline = build.finish(is_complete);
  m_builds.erase(build_dir);
  return timeline;
}

bool Scheduler::is_stopping() const {
  return m_is_stopping ||
         find_where(m_builds, [](const auto& entry) { return entry.second.has_failed(); });
}

void Scheduler::attach(JobId id, os::ProcessId process) {
  if (job(id) != nullptr) m_queue->attach(id, process);
}

JobId Scheduler::enclosing_job(os::ProcessId process) const {
  std::map<os::ProcessId, JobId> shells;
  for (const auto& [id, candidate] : m_queue->jobs()) {
    if ((candidate.spec.role == Role::custom || candidate.spec.encloses_jobs) &&
        candidate.has_started())
      shells[candidate.spec.process] = id;
  }
  for (; !shells.empty() && process != 0; process = m_machine.parent_of(process)) {
    if (shells.contains(process)) return shells.at(process);
  }
  return 0;
}

JobId Scheduler::submit(JobSpec spec, Answer on_order) {
  const double arrival = now();
  const JobId id = ++m_last_id;
  Ticket& ticket = m_tickets[id] = {std::move(on_order), spec.build_dir};
  const JobId parent = m_queue ? enclosing_job(spec.process) : 0;
  if (parent != 0) {
    ticket.build = m_tickets.at(parent).build;
  } else if (!m_builds.empty()) {
    const auto own = m_builds.find(spec.build_dir);
    ticket.build = &(own != m_builds.end() ? own : m_builds.begin())->second;
  }
  const bool is_next_recipe_line = parent != 0 && job(parent)->spec.process == spec.process;
  if (is_next_recipe_line || ticket.build == nullptr || !ticket.build->setup().is_scheduled) {
    answer(id, Order::Kind::run, spec.threads);
    if (spec.role == Role::custom) drop(id);
    return id;
  }

  if (!m_queue) m_queue.emplace(Capacity{m_cores, m_machine.budget(0).bytes});
  // Longest first needs a choice, so a build's first jobs wait for the rest to arrive.
  if (ticket.build->awaits_first_job()) m_gathers_until = arrival + k_longest_gathering;
  m_last_arrival = arrival;
  // FindHIP and FindCUDA compile in custom commands, from a script that takes no launcher.
  const bool compiles =
      spec.role == Role::custom && (spec.name.ends_with(".o") || spec.name.ends_with(".obj"));
  if (compiles && ticket.build->setup().has_cache)
    m_cache_figures[spec.build_dir].add(
        {.bypassed = 1, .bypass_reasons = {{"a custom command compiles it", 1}}});
  spec.name = ticket.build->short_name(spec.name);
  m_queue->add({.id = id,
                .spec = spec,
                .known = ticket.build->known_cost(spec),
                .parent = parent,
                .seconds_behind = ticket.build->seconds_behind()});
  return id;
}

Cost Scheduler::cost_of(const Job& job, int64_t largest_process) {
  const Progress& progress = job.progress;
  Cost cost{(now() - progress.started) * progress.threads,
            std::max(largest_process, progress.peak / progress.threads), job.spec.architectures};
  // Ninja's commands are not suspended with it, and may have gone on.
  if (job.known && m_pauses > m_tickets.at(job.id).pauses_at_start)
    cost.seconds = std::max(cost.seconds, job.known->seconds);
  return cost;
}

bool Scheduler::should_retry(const Job& job, Ending ending) {
  if (ending != Ending::killed) return ending == Ending::stopped;
  if (++m_tickets.at(job.id).kills > k_most_retries_after_kill) return false;
  m_notices.warn(format("{} was killed at {}, probably for want of memory; trying it again, alone",
                        display_name(job.spec.name, m_tickets.at(job.id).build->setup().member),
                        format_size(job.progress.peak)));
  return true;
}

void Scheduler::end(JobId id, const Report& report) {
  if (!m_tickets.contains(id)) return;
  const Ticket& ticket = m_tickets.at(id);
  CacheFigures& figures = m_cache_figures[ticket.build_dir];
  figures.remote_failed = figures.remote_failed || report.remote_failed;
  if (report.remote_failed) m_builds_without_remote.insert(ticket.build_dir);

  std::optional<Cost> cost;
  if (const Job* ended = job(id)) {
    if (ended->state == State::waiting) return drop(id);
    if (ended->state == State::looking_up && report.ending != Ending::hit)
      return m_queue->retry(id, now());
    // A sample can miss a short peak, which the kernel knows for each single process.
    if (report.largest_process > ended->progress.peak)
      m_queue->observe(id, {report.largest_process}, now());
    const Ending ending = ended->state == State::stopping ? Ending::stopped : report.ending;
    if (ending == Ending::done) cost = cost_of(*ended, report.largest_process);
    ticket.build->note_end(*ended, ending, now(), cost);
    if (should_retry(*ended, ending)) return m_queue->retry(id, now());
    if (const int64_t budget = ticket.build->largest_budget(); ended->progress.peak > budget) {
      m_notices.warn(format("{} needs {}, more than the whole budget of {}; it has to run alone",
                            display_name(ended->spec.name, ticket.build->setup().member),
                            format_size(ended->progress.peak), format_size(budget)));
    }
    m_queue->remove(id, cost);
  }
  figures.add({.hits = report.cache_result == CacheResult::hit ? 1 : 0,
               .misses = report.cache_result == CacheResult::miss ? 1 : 0,
               .bypassed = report.cache_result == CacheResult::bypass ? 1 : 0,
               .audited = report.was_audited ? 1 : 0});
  if (report.cache_result == CacheResult::bypass) ++figures.bypass_reasons[report.bypass_reason];
  answer(id, Order::Kind::over);
  m_tickets.erase(id);
}

void Scheduler::drop(JobId id) {
  if (job(id) != nullptr) m_queue->remove(id, std::nullopt);
  m_tickets.erase(id);
}

void Scheduler::measure() {
  std::set<os::ProcessId> nested;  // measured apart from their parents
  std::vector<JobId> running;
  for (const auto& [id, candidate] : m_queue->jobs()) {
    if (candidate.parent != 0) nested.insert(candidate.spec.process);
    if (candidate.has_started() && candidate.spec.process != 0) running.push_back(id);
  }
  for (const JobId id : running) {
    const JobSpec& spec = job(id)->spec;
    if (spec.role == Role::custom && !m_machine.is_running(spec.process)) {
      end(id, {});
    } else {
      m_queue->observe(id, m_machine.usage(spec, nested), now());
    }
  }
  const int64_t in_use = m_queue->bytes_in_use();
  m_queue->set_budget(m_machine.budget(in_use));
  for (auto& [folder, build] : m_builds) build.note_memory(now(), in_use, m_queue->capacity());
  const double headroom = static_cast<double>(m_queue->capacity().bytes - in_use);
  m_next_sample = now() + std::clamp(headroom / k_fastest_growth / m_cores,
                                     k_shortest_sample_interval, k_longest_sample_interval);

  m_queue->choose_victims(now());
  for (const JobId id : running) {
    // The kill is repeated at each sample, in case the launcher was just starting its compiler.
    if (job(id) != nullptr && job(id)->state == State::stopping)
      m_machine.kill_below(job(id)->spec.process);
  }
}

void Scheduler::hold_back_failed_builds() {
  std::set<const Build*> busy;
  std::vector<JobId> cancelled;
  const bool cancels = is_stopping();
  const bool holds =
      find_where(m_builds, [](const auto& entry) { return entry.second.is_suspect(); });
  for (const auto& [id, candidate] : m_queue->jobs()) {
    const Build& build = *m_tickets.at(id).build;
    if (candidate.state != State::waiting) {
      busy.insert(&build);
    } else if (cancels && build.can_be_cancelled(candidate)) {
      cancelled.push_back(id);
    } else {
      m_queue->hold(id, holds && build.can_be_cancelled(candidate));
    }
  }
  for (const JobId id : cancelled) {
    m_tickets.at(id).build->note_cancelled();
    answer(id, Order::Kind::cancel);
    drop(id);
  }
  for (auto& [folder, build] : m_builds) {
    if (!busy.contains(&build)) build.release_if_silent(now());
  }
}

void Scheduler::publish_claim() {
  m_machine.publish({m_queue->bytes_in_use(), m_queue->bytes_promised()});
}

std::optional<double> Scheduler::advance() {
  if (!m_queue) return std::nullopt;
  const double time = now();
  if (time >= m_next_sample) measure();
  hold_back_failed_builds();

  const double quiet_at = m_last_arrival + k_quiet_seconds;
  const double gathered_at =
      m_tickets.size() < k_crowd ? quiet_at : m_last_arrival + k_quiet_seconds_in_crowd;
  if (time >= std::min(gathered_at, m_gathers_until)) {
    m_gathers_until = 0;
    std::vector<JobId> admitted;
    m_machine.exclusively([&] {
      m_queue->set_budget(m_machine.budget(m_queue->bytes_in_use()));
      admitted = m_queue->admit(time, time >= quiet_at);
      publish_claim();
    });
    for (const JobId id : admitted) {
      Ticket& ticket = m_tickets.at(id);
      ticket.pauses_at_start = m_pauses;
      ticket.build->note_start(*job(id), m_queue->capacity());
      answer(id, job(id)->has_started() ? Order::Kind::run : Order::Kind::look_up,
             job(id)->progress.threads);
    }
  }
  publish_claim();
  if (m_queue->jobs().empty()) return std::nullopt;
  double next = m_next_sample;
  for (const double moment : {quiet_at, gathered_at}) {
    if (moment > time) next = std::min(next, moment);
  }
  return std::max(0.0, next - time);
}

Activity Scheduler::activity(int64_t unfinished) {
  if (!m_queue) return {};
  const int64_t unseen = std::max<int64_t>(0, unfinished - std::ssize(m_queue->jobs()));
  const double time = now();
  Activity activity{m_queue->bytes_in_use(), m_queue->capacity().bytes,
                    m_queue->seconds_left(time, unseen)};
  for (const auto& [id, candidate] : m_queue->jobs()) {
    if (candidate.state == State::running && !candidate.spec.name.empty())
      activity.running.push_back({.name = candidate.spec.name,
                                  .seconds = time - candidate.progress.started,
                                  .member = m_tickets.at(id).build->setup().member});
  }
  std::sort(activity.running.begin(), activity.running.end(),
            [](const Span& a, const Span& b) { return a.seconds > b.seconds; });
  return activity;
}

CacheFigures Scheduler::take_cache_figures(const Path& build_dir) {
  return std::exchange(m_cache_figures[build_dir], {});
}

}  // namespace gpubuild::schedule
