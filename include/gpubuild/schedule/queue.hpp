// The scheduler's policy: which jobs run. It knows nothing of processes or clocks; times are
// seconds from any start.
//
// 1. Each job has an estimate: its history, or else what jobs of its kind have needed in this run.
// 2. Waiting jobs are ranked: those of nested builds, whose command holds its turn meanwhile; then
//    links and custom commands, which other work waits for; then the parts of compiles that have
//    begun; then the other compiles. Within each, the longest comes first, counted with
//    the chain of builds that wait for it.
// 3. A job starts when its cores and memory are free. The first that is blocked gets a reservation,
//    which a later one may overtake only if that does not delay it. Large jobs leave enough memory
//    for small ones to keep the other cores busy.
// 4. Cores that stay idle for want of memory go to looking jobs up in the cache.
// 5. Estimates can be wrong. If the budget is about to break, the compile that loses least is
//    stopped, and queued again with what it has shown of its need. A link or a custom command
//    cannot be stopped, so one without history is on probation until it has stopped growing, and
//    the next such job starts beside it only if memory is plentiful.
// 6. Jobs can wait for each other unseen, as behind a lock. So when all that run have been idle for
//    a while, one more is let through, whatever it needs.
//
// The limits hold except for a job that runs alone, under 6, and for what grows and cannot be
// stopped.
#pragma once

#include <deque>

#include "gpubuild/base/os/process_tree.hpp"
#include "gpubuild/schedule/history.hpp"
#include "gpubuild/schedule/job.hpp"

namespace gpubuild::schedule {

struct Capacity {
  int cores = 1;
  int64_t bytes = 0;
};

struct Budget {
  int64_t bytes = 0;               // that the jobs may use
  int64_t promised_elsewhere = 0;  // of those, to other gpubuilds' jobs that have yet to take them
};

// One attempt at a job, as far as it has been observed.
struct Progress {
  int threads = 1;
  double started = 0;
  bool was_let_through = false;
  int64_t bytes = 0;
  int64_t growth = 0;  // since the sample before
  int64_t peak = 0;
  double grew_at = 0;
  double worked_at = 0;
  double clock_read_at = 0;
  double cpu_seconds = 0;  // at that time
};

struct Job {
  enum class State { waiting, looking_up, running, stopping };

  JobId id = 0;
  JobSpec spec;
  std::optional<Cost> known;
  JobId parent = 0;  // the custom command or the launcher that has started this job

  double seconds_behind = 0;  // of the builds that wait for this job's
  State state = State::waiting;
  bool is_held = false;  // it may not start
  int children = 0;      // while it has any, they use its core
  int restarts = 0;
  Cost at_least;  // a lower bound, from attempts that were stopped
  Progress progress;

  bool has_started() const { return state == State::running || state == State::stopping; }
};

class Queue {
public:
  explicit Queue(Capacity capacity);

  const std::map<JobId, Job>& jobs() const { return m_jobs; }
  Capacity capacity() const { return m_capacity; }
  void set_budget(Budget budget);

  void add(const Job& job);
  void hold(JobId id, bool is_held) { m_jobs.at(id).is_held = is_held; }
  void attach(JobId id, os::ProcessId process) { m_jobs.at(id).spec.process = process; }
  void observe(JobId id, os::Usage usage, double now);
  // `cost` is given if the job ran to its end here.
  void remove(JobId id, const std::optional<Cost>& cost);
  // Queues the job again: for more room after it was stopped or killed, or to run after a look-up.
  void retry(JobId id, double now);

  // Starts jobs and look-ups, and returns them. Only if `all_have_arrived` are idle cores handed to
  // a job that can use several; until then such a job waits while there are any.
  std::vector<JobId> admit(double now, bool all_have_arrived);
  // Marks jobs as stopping and returns them.
  std::vector<JobId> choose_victims(double now);

  int64_t bytes_in_use() const;
  // What the running jobs are expected to use.
  int64_t bytes_promised() const;
  // The job's expected time, and memory on one thread.
  Cost estimate(const Job& job) const;
  // The time until all jobs have ended, if `unseen` more are still to come.
  double seconds_left(double now, int64_t unseen) const;

private:
  struct Reservation {
    double time;     // when the blocked job can start
    Capacity spare;  // what is free then beside it
  };
  struct Round;

  Capacity need(const Job& job, int threads) const;
  Capacity held(const Job& job) const;
  double expected_end(const Job& job, double now) const;
  bool is_large(Capacity amount) const;
  bool leaves_room_for_small_jobs(Capacity wanted, double duration) const;
  std::vector<Job*> ready_in_order();
  Reservation reserve(Capacity wanted, Capacity free, double now) const;
  int threads_for(const Job& job, Capacity free, int idle_cores) const;
  void consider(Job& job, Round& round);
  bool is_stalled_for(const Job& waiting, double now) const;

  Capacity m_capacity;
  int64_t m_promised_elsewhere = 0;
  int64_t m_first_guess;
  std::map<JobId, Job> m_jobs;
  std::map<Role, std::deque<Cost>> m_recent;  // of finished jobs
  std::optional<Cost> m_typical;              // of a compile
  std::map<Role, int64_t> m_largest;          // among the recent and the running
};

}  // namespace gpubuild::schedule
