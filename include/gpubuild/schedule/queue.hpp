// Decides which jobs run. It knows nothing of processes or clocks: times are seconds from any
// start.
//
// Jobs start longest first, each when its own cores and memory are free. A shorter one may overtake
// a blocked one only if that does not delay it, and the large ones leave enough memory for small
// ones to keep the other cores busy. A job without history is assumed to be like those that have
// finished, and is watched: if the budget is about to break, the compile that loses least is
// stopped and queued again with what it has shown of its need.
#pragma once

#include <deque>

#include "gpubuild/schedule/history.hpp"
#include "gpubuild/schedule/protocol.hpp"

namespace gpubuild::schedule {

using JobId = int64_t;

struct Capacity {
  int cores = 1;
  int64_t bytes = 0;
};

struct Job {
  enum class State { waiting, running, stopping };

  JobId id = 0;
  Request request;
  std::optional<Cost> known;
  JobId parent = 0;  // the custom command whose nested build this is part of

  State state = State::waiting;
  int children = 0;  // while it has any, they use its core
  int setbacks = 0;
  Cost at_least;  // what attempts that did not finish have shown

  // Of the attempt that is running.
  int threads = 1;
  double started = 0;
  int64_t bytes = 0;
  int64_t growth = 0;  // since the sample before
  int64_t peak = 0;
};

class Queue {
public:
  explicit Queue(Capacity capacity) : m_capacity(capacity) {}

  const std::map<JobId, Job>& jobs() const { return m_jobs; }
  Capacity capacity() const { return m_capacity; }

  void add(const Job& job);
  void observe(JobId id, int64_t bytes);
  // `cost` is given if the job ran to its end here.
  void remove(JobId id, const std::optional<Cost>& cost);
  // After it was stopped or killed: it waits again, for more room.
  void retry(JobId id, double now);

  // Starts jobs and returns them. Only if `all_have_arrived` are idle cores handed to a job that
  // can use several; until then such a job waits while there are any.
  std::vector<JobId> admit(double now, bool all_have_arrived);
  // Marks jobs as stopping and returns them.
  std::vector<JobId> choose_victims(double now);

  int64_t bytes_in_use() const;
  // The job's expected time, and memory on one thread.
  Cost estimate(const Job& job) const;
  // If `unseen` more jobs are to come.
  double seconds_left(double now, int64_t unseen) const;

private:
  struct Reservation {
    double time;     // when the blocked job can start
    Capacity spare;  // what is free then beside it
  };

  Capacity need(const Job& job, int threads) const;
  Capacity held(const Job& job) const;
  double expected_end(const Job& job, double now) const;
  bool is_large(Capacity amount) const;
  bool leaves_room_for_small_jobs(Capacity wanted, double duration) const;
  std::vector<Job*> waiting_in_order();
  Reservation reserve(Capacity wanted, Capacity free, double now) const;
  int threads_for(const Job& job, Capacity free, int idle_cores) const;

  Capacity m_capacity;
  std::map<JobId, Job> m_jobs;
  std::deque<Cost> m_recent;  // of finished compiles
  std::optional<Cost> m_typical;
};

}  // namespace gpubuild::schedule
