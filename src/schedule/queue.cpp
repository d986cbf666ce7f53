#include "gpubuild/schedule/queue.hpp"

#include "gpubuild/base/units.hpp"

namespace gpubuild::schedule {
namespace {

using State = Job::State;

constexpr size_t k_recent_compiles = 32;
constexpr size_t k_recent_others = 8;
// The memory assumed for a job of which nothing is known, as it is for the default job count.
constexpr int64_t k_first_guess = 2 * k_gibibyte;
constexpr int k_restarts_before_running_alone = 3;
constexpr double k_shortest_probation = 0.3;
// A job is idle while it uses less of a core than this, measured over so many seconds.
constexpr double k_idle_share = 0.1;
constexpr double k_idle_window = 0.4;
constexpr double k_short_patience = 1;
constexpr double k_long_patience = 10;

// A compile needs a little more or less from run to run.
int64_t with_margin(int64_t bytes) {
  return bytes + bytes / 16;
}

bool fits(Capacity wanted, Capacity free) {
  return wanted.cores <= free.cores && wanted.bytes <= free.bytes;
}

void take(Capacity& free, Capacity amount) {
  free.cores -= amount.cores;
  free.bytes -= amount.bytes;
}

bool is_working(const Job& job) {
  return job.has_started() && job.children == 0;
}

bool needs_probation(const Job& job) {
  return job.spec.role != Role::compile && !job.known;
}

// The longer a job has grown, the longer a pause it takes to believe that it has stopped.
bool is_on_probation(const Job& job, double now) {
  const Progress& progress = job.progress;
  const double pause = std::max(k_shortest_probation, (progress.grew_at - progress.started) / 2);
  return is_working(job) && needs_probation(job) && now < progress.grew_at + pause;
}

void start(Job& job, int threads, double now) {
  job.state = State::running;
  job.progress = {
      .threads = threads, .started = now, .grew_at = now, .worked_at = now, .clock_read_at = now};
}

}  // namespace

Queue::Queue(Capacity capacity)
    : m_capacity(capacity),
      m_first_guess(std::min(k_first_guess, capacity.bytes / capacity.cores)) {}

void Queue::set_budget(Budget budget) {
  m_capacity.bytes = std::max<int64_t>(1, budget.bytes);
  m_promised_elsewhere = budget.promised_elsewhere;
}

void Queue::add(const Job& job) {
  m_jobs[job.id] = job;
  if (m_jobs.contains(job.parent)) ++m_jobs.at(job.parent).children;
}

void Queue::observe(JobId id, os::Usage usage, double now) {
  Job& job = m_jobs.at(id);
  Progress& progress = job.progress;
  progress.growth = std::max<int64_t>(0, usage.bytes - progress.bytes);
  progress.bytes = usage.bytes;
  if (usage.bytes > progress.peak + progress.peak / 100) progress.grew_at = now;
  progress.peak = std::max(progress.peak, usage.bytes);
  m_largest[job.spec.role] = std::max(m_largest[job.spec.role], progress.peak);

  const double elapsed = now - progress.clock_read_at;
  if (elapsed < k_idle_window) return;
  // The sum of CPU times also falls, when a process ends that no one waits for.
  if (std::abs(usage.cpu_seconds - progress.cpu_seconds) >= k_idle_share * elapsed)
    progress.worked_at = now;
  progress.clock_read_at = now;
  progress.cpu_seconds = usage.cpu_seconds;
}

void Queue::remove(JobId id, const std::optional<Cost>& cost) {
  const Role role = m_jobs.at(id).spec.role;
  if (const auto parent = m_jobs.find(m_jobs.at(id).parent); parent != m_jobs.end())
    --parent->second.children;
  m_jobs.erase(id);
  if (!cost) return;

  std::deque<Cost>& recent = m_recent[role];
  recent.push_back(*cost);
  if (recent.size() > (role == Role::compile ? k_recent_compiles : k_recent_others))
    recent.pop_front();
  std::vector<int64_t> sizes;
  double seconds = 0;
  for (const Cost& one : recent) {
    sizes.push_back(one.bytes);
    seconds += one.seconds;
  }
  std::sort(sizes.begin(), sizes.end());
  m_largest[role] = sizes.back();
  // The median: a few giants must not make every small file wait for their room.
  if (role == Role::compile)
    m_typical = {seconds / static_cast<double>(sizes.size()), sizes[sizes.size() / 2]};
}

void Queue::retry(JobId id, double now) {
  Job& job = m_jobs.at(id);
  if (job.state == State::looking_up) {
    job.spec.may_hit = false;
  } else {
    // The job was still growing, by an unknown amount. If the system killed it, the budget is more
    // than the machine has to give, and only running alone is sure to help.
    const Progress& lost = job.progress;
    job.restarts += job.state == State::stopping ? 1 : k_restarts_before_running_alone;
    job.at_least = {std::max(job.at_least.seconds, 2 * (now - lost.started) * lost.threads),
                    std::max(job.at_least.bytes, lost.peak * 3 / 2 / lost.threads)};
  }
  job.state = State::waiting;
  job.progress = {};
}

Cost Queue::estimate(const Job& job) const {
  Cost cost{0, m_first_guess};
  if (job.known) {
    cost = {job.known->seconds, with_margin(job.known->bytes)};
  } else if (job.spec.role == Role::compile) {
    cost = m_typical.value_or(cost);
  } else if (const auto largest = m_largest.find(job.spec.role); largest != m_largest.end()) {
    cost.bytes = std::max(cost.bytes, with_margin(largest->second));
  }
  return {std::max(cost.seconds, job.at_least.seconds), std::max(cost.bytes, job.at_least.bytes)};
}

// A job's need is capped at the capacity, so that every job can run, if only alone.
Capacity Queue::need(const Job& job, int threads) const {
  const int64_t bytes = estimate(job).bytes * threads;
  if (job.restarts >= k_restarts_before_running_alone || bytes >= m_capacity.bytes)
    return m_capacity;
  return {std::min(threads, m_capacity.cores), bytes};
}

Capacity Queue::held(const Job& job) const {
  if (!job.has_started()) return {job.state == State::looking_up ? 1 : 0, 0};
  const Progress& progress = job.progress;
  if (job.children > 0) return {0, progress.bytes};
  const Capacity promised = need(job, progress.threads);
  // A job that outgrows its estimate will probably go on growing.
  return {promised.cores,
          progress.peak > promised.bytes ? progress.peak + progress.peak / 4 : promised.bytes};
}

double Queue::expected_end(const Job& job, double now) const {
  const double planned = job.progress.started + estimate(job).seconds / job.progress.threads;
  return planned > now ? planned : now + (now - job.progress.started) / 2;
}

// Whether the amount has more memory than the share that goes with its cores.
bool Queue::is_large(Capacity amount) const {
  return amount.bytes > m_capacity.bytes / m_capacity.cores * amount.cores;
}

// Large jobs may take what the small ones do not need to fill the other cores, and at least their
// share of the waiting work, measured in memory times time, so that both kinds end together.
// One that would outlast all the waiting work is not held back.
bool Queue::leaves_room_for_small_jobs(Capacity wanted, double duration) const {
  double all_seconds = 0;
  Capacity large = wanted;
  double large_work = 0;
  double small_work = 0;
  double small_seconds = 0;
  for (const auto& [id, job] : m_jobs) {
    const bool waits = job.state == State::waiting;
    const Capacity amount = waits ? need(job, job.spec.threads) : held(job);
    const double seconds = waits ? estimate(job).seconds : 0;
    (is_large(amount) ? large_work : small_work) += seconds * static_cast<double>(amount.bytes);
    all_seconds += seconds;
    small_seconds += is_large(amount) ? 0 : seconds;
    if (!waits && is_large(amount))
      large = {large.cores + amount.cores, large.bytes + amount.bytes};
  }
  if (large.bytes == wanted.bytes || small_work == 0 || duration >= all_seconds / m_capacity.cores)
    return true;
  const auto budget = static_cast<double>(m_capacity.bytes);
  const double unneeded = budget - small_work / small_seconds * (m_capacity.cores - large.cores);
  const double share = budget * large_work / (large_work + small_work);
  return static_cast<double>(large.bytes) <= std::max(unneeded, share);
}

std::vector<Job*> Queue::ready_in_order() {
  std::vector<std::tuple<bool, bool, bool, double, int64_t, JobId, Job*>> ranked;
  for (auto& [id, job] : m_jobs) {
    if (job.state != State::waiting || job.is_held) continue;
    ranked.emplace_back(job.parent == 0, job.spec.role == Role::compile,
                        part_in(job.spec.name).empty(), -estimate(job).seconds - job.seconds_behind,
                        -job.spec.size_hint, id, &job);
  }
  std::sort(ranked.begin(), ranked.end());
  std::vector<Job*> order;
  order.reserve(ranked.size());
  for (const auto& entry : ranked) order.push_back(std::get<Job*>(entry));
  return order;
}

Queue::Reservation Queue::reserve(Capacity wanted, Capacity free, double now) const {
  std::multimap<double, Capacity> releases;
  for (const auto& [id, job] : m_jobs) {
    if (is_working(job)) releases.emplace(expected_end(job, now), held(job));
  }
  Reservation reservation{now, free};
  for (auto next = releases.begin(); next != releases.end() && !fits(wanted, reservation.spare);
       ++next) {
    reservation.time = next->first;
    take(reservation.spare, {-next->second.cores, -next->second.bytes});
  }
  take(reservation.spare, wanted);
  return reservation;
}

int Queue::threads_for(const Job& job, Capacity free, int idle_cores) const {
  int threads =
      job.restarts > 0 ? 1 : std::min(job.spec.most_threads, job.spec.threads + idle_cores);
  while (threads > job.spec.threads && estimate(job).bytes * threads > free.bytes) --threads;
  return std::max(threads, job.spec.threads);
}

// One pass over the waiting jobs.
struct Queue::Round {
  double now;
  bool all_have_arrived;
  Capacity free;
  bool anything_works = false;
  int on_probation = 0;
  int idle_cores = 0;  // that no waiting job needs
  int can_split = 0;   // waiting jobs that could use them
  std::optional<Reservation> reservation;
};

void Queue::consider(Job& job, Round& round) {
  const bool splits = job.spec.most_threads > job.spec.threads && round.idle_cores > 0;
  if (splits && !round.all_have_arrived) return;
  const bool is_memory_plentiful = round.free.bytes >= (round.on_probation + 1) * k_first_guess;
  if (needs_probation(job) && round.on_probation > 0 && !is_memory_plentiful) return;

  const int share = splits ? (round.idle_cores + round.can_split - 1) / round.can_split : 0;
  const int threads = threads_for(job, round.free, share);
  const Capacity wanted = need(job, threads);
  // leaves_room_for_small_jobs costs a pass over all jobs, so it is skipped for a job that waits
  // behind a reservation anyway.
  const bool blocked = round.anything_works && !fits(wanted, round.free);
  if (blocked && round.reservation) return;
  // A job that needs most of the memory would never find it free, so it reserves it.
  const bool must_reserve = blocked && wanted.bytes > m_capacity.bytes / 2;
  const double seconds = estimate(job).seconds / threads;
  if (!must_reserve && is_large(wanted) && !leaves_room_for_small_jobs(wanted, seconds)) return;
  if (blocked) {
    round.reservation = reserve(wanted, round.free, round.now);
    return;
  }
  if (round.reservation && (seconds == 0 || round.now + seconds > round.reservation->time)) {
    if (!fits(wanted, round.reservation->spare)) return;
    take(round.reservation->spare, wanted);
  }
  take(round.free, wanted);
  round.idle_cores -= threads - job.spec.threads;
  round.can_split -= splits ? 1 : 0;
  round.on_probation += needs_probation(job) ? 1 : 0;
  round.anything_works = true;
  start(job, threads, round.now);
}

// A custom command often waits for another's nested build, and seldom for anything else. A compile
// or a link that is idle is most likely waiting for a disk or a server.
bool Queue::is_stalled_for(const Job& waiting, double now) const {
  const bool is_nested = waiting.parent != 0;
  return std::all_of(m_jobs.begin(), m_jobs.end(), [&](const auto& entry) {
    const Job& job = entry.second;
    if (!is_working(job)) return job.state != State::looking_up;
    const bool is_custom = job.spec.role == Role::custom;
    if (!is_nested && (!is_custom || m_capacity.cores == 1)) return false;
    return now - job.progress.worked_at >=
           (is_nested && is_custom ? k_short_patience : k_long_patience);
  });
}

std::vector<JobId> Queue::admit(double now, bool all_have_arrived) {
  Round round{now, all_have_arrived, {m_capacity.cores, m_capacity.bytes - m_promised_elsewhere}};
  bool anything_is_busy = false;
  for (const auto& [id, job] : m_jobs) {
    take(round.free, held(job));
    round.anything_works = round.anything_works || is_working(job);
    round.on_probation += is_on_probation(job, now) ? 1 : 0;
    anything_is_busy =
        anything_is_busy || (is_working(job) && now - job.progress.worked_at < k_short_patience);
  }
  if (round.free.cores <= 0 && anything_is_busy) return {};

  const std::vector<Job*> ready = ready_in_order();
  round.idle_cores = round.free.cores;
  for (const Job* job : ready) {
    round.idle_cores = std::max(0, round.idle_cores - job->spec.threads);
    round.can_split += job->spec.most_threads > job->spec.threads ? 1 : 0;
  }
  std::vector<JobId> started;
  for (auto job = ready.begin(); job != ready.end() && round.free.cores > 0; ++job) {
    consider(**job, round);
    if ((*job)->has_started()) started.push_back((*job)->id);
  }
  if (!all_have_arrived) return started;

  if (started.empty() && !ready.empty() && is_stalled_for(*ready[0], now)) {
    start(*ready[0], ready[0]->spec.threads, now);
    ready[0]->progress.was_let_through = true;
    return {ready[0]->id};
  }
  for (Job* job : ready) {
    if (round.free.cores <= 0 || job->has_started() || !job->spec.may_hit) continue;
    --round.free.cores;
    job->state = State::looking_up;
    job->progress.started = now;
    started.push_back(job->id);
  }
  return started;
}

std::vector<JobId> Queue::choose_victims(double now) {
  const auto soon = [&](const Job& job) {
    const Progress& progress = job.progress;
    const bool is_as_expected = job.known && progress.peak <= need(job, progress.threads).bytes;
    return progress.bytes + (is_as_expected ? 0 : progress.growth);
  };
  int64_t total = 0;
  int working = 0;
  std::vector<Job*> compiles;
  for (auto& [id, job] : m_jobs) {
    if (job.state != State::running) continue;
    total += soon(job);
    working += job.children == 0 ? 1 : 0;
    if (job.spec.role == Role::compile && job.children == 0 && job.progress.bytes > 0 &&
        !job.progress.was_let_through)
      compiles.push_back(&job);
  }
  const auto loss_per_byte = [&](const Job* job) {
    const Progress& progress = job->progress;
    return (now - progress.started) * progress.threads / static_cast<double>(progress.bytes);
  };
  std::sort(compiles.begin(), compiles.end(),
            [&](const Job* a, const Job* b) { return loss_per_byte(a) < loss_per_byte(b); });

  std::vector<JobId> victims;
  for (Job* job : compiles) {
    // The last job is left alone, unless it is big because of the threads that it was given.
    const bool is_last = working == 1 && job->progress.threads == job->spec.threads;
    if (total <= m_capacity.bytes - m_capacity.bytes / 20 || is_last) break;
    total -= soon(*job);
    --working;
    job->state = State::stopping;
    victims.push_back(job->id);
  }
  return victims;
}

int64_t Queue::bytes_in_use() const {
  int64_t total = 0;
  for (const auto& [id, job] : m_jobs) total += job.progress.bytes;
  return total;
}

int64_t Queue::bytes_promised() const {
  int64_t total = 0;
  for (const auto& [id, job] : m_jobs) total += held(job).bytes;
  return total;
}

double Queue::seconds_left(double now, int64_t unseen) const {
  double work = static_cast<double>(unseen) * m_typical.value_or(Cost()).seconds;
  double longest = 0;
  for (const auto& [id, job] : m_jobs) {
    if (job.has_started() && !job.known && !m_typical) return 0;
    const double seconds = job.has_started() ? expected_end(job, now) - now : estimate(job).seconds;
    work += seconds;
    longest = std::max(longest, seconds);
  }
  return std::max(longest, work / m_capacity.cores);
}

}  // namespace gpubuild::schedule
