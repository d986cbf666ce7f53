#include "gpubuild/schedule/queue.hpp"

#include "gpubuild/util/units.hpp"

namespace gpubuild::schedule {
namespace {

using State = Job::State;

constexpr size_t k_recent_jobs = 32;
// Before any compile has finished. It is what the job count assumes as well.
constexpr int64_t k_first_guess = 2 * k_gibibyte;
constexpr int k_setbacks_before_running_alone = 3;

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
  return job.state != State::waiting && job.children == 0;
}

}  // namespace

void Queue::add(const Job& job) {
  m_jobs[job.id] = job;
  if (m_jobs.contains(job.parent)) ++m_jobs.at(job.parent).children;
}

void Queue::observe(JobId id, int64_t bytes) {
  Job& job = m_jobs.at(id);
  job.growth = std::max<int64_t>(0, bytes - job.bytes);
  job.bytes = bytes;
  job.peak = std::max(job.peak, bytes);
}

void Queue::remove(JobId id, const std::optional<Cost>& cost) {
  const Job& job = m_jobs.at(id);
  if (m_jobs.contains(job.parent)) --m_jobs.at(job.parent).children;
  if (cost && job.request.role == Role::compile) {
    m_recent.push_back(*cost);
    if (m_recent.size() > k_recent_jobs) m_recent.pop_front();
    // The median: a few giants must not make every small file wait for their room.
    std::vector<int64_t> sizes;
    double seconds = 0;
    for (const Cost& recent : m_recent) {
      sizes.push_back(recent.bytes);
      seconds += recent.seconds;
    }
    std::sort(sizes.begin(), sizes.end());
    m_typical = {seconds / static_cast<double>(sizes.size()), sizes[sizes.size() / 2]};
  }
  m_jobs.erase(id);
}

void Queue::retry(JobId id, double now) {
  Job& job = m_jobs.at(id);
  // It was still growing, by an unknown amount. If the system killed it, the budget is more than
  // the machine has to give, and only running alone is sure to help.
  job.setbacks += job.state == State::stopping ? 1 : k_setbacks_before_running_alone;
  job.at_least = {std::max(job.at_least.seconds, 2 * (now - job.started) * job.threads),
                  std::max(job.at_least.bytes, job.peak * 3 / 2 / job.threads)};
  job.state = State::waiting;
  job.bytes = job.growth = job.peak = 0;
}

Cost Queue::estimate(const Job& job) const {
  Cost cost =
      m_typical.value_or(Cost{0, std::min(k_first_guess, m_capacity.bytes / m_capacity.cores)});
  if (job.known) cost = {job.known->seconds, with_margin(job.known->bytes)};
  return {std::max(cost.seconds, job.at_least.seconds), std::max(cost.bytes, job.at_least.bytes)};
}

// Never more than there is, so that every job can run, if only alone.
Capacity Queue::need(const Job& job, int threads) const {
  const int64_t bytes = estimate(job).bytes * threads;
  if (job.setbacks >= k_setbacks_before_running_alone || bytes >= m_capacity.bytes)
    return m_capacity;
  return {std::min(threads, m_capacity.cores), bytes};
}

Capacity Queue::held(const Job& job) const {
  if (job.state == State::waiting) return {0, 0};
  if (job.children > 0) return {0, job.bytes};
  const Capacity promised = need(job, job.threads);
  // One that outgrows its estimate will probably go on growing.
  return {promised.cores, job.peak > promised.bytes ? job.peak + job.peak / 4 : promised.bytes};
}

double Queue::expected_end(const Job& job, double now) const {
  const double planned = job.started + estimate(job).seconds / job.threads;
  return planned > now ? planned : now + (now - job.started) / 2;
}

// More than the memory that goes with its cores.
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
    const Capacity amount = waits ? need(job, job.request.threads) : held(job);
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

std::vector<Job*> Queue::waiting_in_order() {
  std::vector<std::tuple<bool, double, int64_t, JobId, Job*>> ranked;
  for (auto& [id, job] : m_jobs) {
    // Links and generators come first: other work waits for them.
    if (job.state == State::waiting)
      ranked.emplace_back(job.request.role == Role::compile, -estimate(job).seconds,
                          -job.request.bulk, id, &job);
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
      job.setbacks > 0 ? 1 : std::min(job.request.most_threads, job.request.threads + idle_cores);
  while (threads > job.request.threads && estimate(job).bytes * threads > free.bytes) --threads;
  return std::max(threads, job.request.threads);
}

std::vector<JobId> Queue::admit(double now, bool all_have_arrived) {
  Capacity free = m_capacity;
  bool anything_works = false;
  int cores_wanted = 0;
  int can_split = 0;
  for (const auto& [id, job] : m_jobs) {
    take(free, held(job));
    anything_works = anything_works || is_working(job);
    if (job.state != State::waiting) continue;
    cores_wanted += job.request.threads;
    can_split += job.request.most_threads > job.request.threads ? 1 : 0;
  }
  if (free.cores <= 0 || cores_wanted == 0) return {};

  int idle_cores = std::max(0, free.cores - cores_wanted);
  std::vector<JobId> started;
  std::optional<Reservation> reservation;
  for (Job* job : waiting_in_order()) {
    const bool splits = job->request.most_threads > job->request.threads && idle_cores > 0;
    if (splits && !all_have_arrived) continue;
    const int threads =
        threads_for(*job, free, splits ? (idle_cores + can_split - 1) / can_split : 0);
    const Capacity wanted = need(*job, threads);
    // Asking costs a pass over all jobs, so it is not done for those that are behind a blocked one
    // anyway.
    const bool blocked = anything_works && !fits(wanted, free);
    if (blocked && reservation) continue;
    // One that needs most of the memory would never find it free, so it reserves it.
    const bool must_reserve = blocked && wanted.bytes > m_capacity.bytes / 2;
    const double seconds = estimate(*job).seconds / threads;
    if (!must_reserve && is_large(wanted) && !leaves_room_for_small_jobs(wanted, seconds)) continue;
    if (blocked) {
      reservation = reserve(wanted, free, now);
      continue;
    }
    if (reservation && (seconds == 0 || now + seconds > reservation->time)) {
      if (!fits(wanted, reservation->spare)) continue;
      take(reservation->spare, wanted);
    }
    take(free, wanted);
    idle_cores -= threads - job->request.threads;
    can_split -= splits ? 1 : 0;
    anything_works = true;
    job->state = State::running;
    job->threads = threads;
    job->started = now;
    started.push_back(job->id);
    if (free.cores <= 0) break;
  }
  return started;
}

std::vector<JobId> Queue::choose_victims(double now) {
  const auto soon = [&](const Job& job) {
    const bool is_as_expected = job.known && job.peak <= need(job, job.threads).bytes;
    return job.bytes + (is_as_expected ? 0 : job.growth);
  };
  int64_t total = 0;
  int working = 0;
  std::vector<Job*> compiles;
  for (auto& [id, job] : m_jobs) {
    if (job.state != State::running) continue;
    total += soon(job);
    working += job.children == 0 ? 1 : 0;
    if (job.request.role == Role::compile && job.bytes > 0) compiles.push_back(&job);
  }
  const auto loss_per_byte = [&](const Job* job) {
    return (now - job->started) * job->threads / static_cast<double>(job->bytes);
  };
  std::sort(compiles.begin(), compiles.end(),
            [&](const Job* a, const Job* b) { return loss_per_byte(a) < loss_per_byte(b); });

  std::vector<JobId> victims;
  for (Job* job : compiles) {
    // The last job is left alone, unless it is big because of the threads that it was given.
    const bool is_last = working == 1 && job->threads == job->request.threads;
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
  for (const auto& [id, job] : m_jobs) total += job.bytes;
  return total;
}

double Queue::seconds_left(double now, int64_t unseen) const {
  double work = static_cast<double>(unseen) * m_typical.value_or(Cost()).seconds;
  double longest = 0;
  for (const auto& [id, job] : m_jobs) {
    const double seconds =
        job.state == State::waiting ? estimate(job).seconds : expected_end(job, now) - now;
    if (job.state != State::waiting && !job.known && !m_typical) return 0;
    work += seconds;
    longest = std::max(longest, seconds);
  }
  return std::max(longest, work / m_capacity.cores);
}

}  // namespace gpubuild::schedule
