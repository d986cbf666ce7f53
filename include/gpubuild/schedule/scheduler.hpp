// Gives the jobs of all of a run's builds their turns.
//
// Ninja and Make start jobs in their own order and know nothing of memory. So they are run much
// wider than the machine, and each command's launcher asks here before it does anything:
//
// 1. `submit` finds the job's build, its history, and the custom command that it runs under.
// 2. `advance` measures the running jobs, asks for the budget, and carries out what the Queue
//    decides: it answers launchers, and kills compiles that have to make room.
// 3. `end` records the attempt in its Build, and queues the job again if it was stopped or killed.
//
// All that it knows of processes, memory and time comes through a Machine. The Server connects it
// to real launchers.
#pragma once

#include "gpubuild/base/error.hpp"
#include "gpubuild/schedule/budget.hpp"
#include "gpubuild/schedule/build.hpp"

namespace gpubuild::schedule {

class Machine {
public:
  virtual ~Machine() = default;

  virtual double seconds() = 0;
  // Runs `decide` while no other gpubuild on the machine reads the budget to start jobs.
  virtual void exclusively(const std::function<void()>& decide) = 0;
  virtual Budget budget(int64_t used) = 0;
  virtual void publish(Claim claim) = 0;
  // What the job's processes use, without those of `other_jobs`.
  virtual os::Usage usage(const JobSpec& job, const std::set<os::ProcessId>& other_jobs) = 0;
  // The process's parent; 0 for a process that the run did not start.
  virtual os::ProcessId parent_of(os::ProcessId process) = 0;
  virtual bool is_running(os::ProcessId process) = 0;
  virtual void kill_below(os::ProcessId process) = 0;
};

struct Activity {
  int64_t bytes = 0;
  int64_t budget = 0;
  double seconds_left = 0;    // 0 if there is no telling
  std::vector<Span> running;  // the longest first
};

class Scheduler {
public:
  // Gets the job's orders. It must not change the scheduler.
  using Answer = std::function<void(JobId, Order)>;

  Scheduler(int cores, Machine& machine) : m_cores(cores), m_machine(machine) {}

  void begin_build(const BuildSetup& setup);
  // The build tool says that the command for this file failed. False if that is no job of ours.
  bool confirm_failure(const Path& build_dir, const std::string& file);
  // Drops the build's jobs, and saves its history. `is_complete`: it ran to its end.
  Timeline finish_build(const Path& build_dir, bool is_complete);

  // While the run is stopping, waiting jobs are cancelled, as after a failure in any of the builds.
  void set_stopping(bool is_stopping) { m_is_stopping = is_stopping; }
  bool is_stopping() const;
  bool was_cut_short(const Path& build_dir) const { return m_builds.at(build_dir).was_cut_short(); }

  // A custom command whose spec has no process is not measured until it is given one.
  void attach(JobId id, os::ProcessId process);
  JobId submit(JobSpec spec, Answer on_order);
  bool is_queued(JobId id) const { return job(id) != nullptr; }
  // `end` and `drop` ignore a job that is over.
  void end(JobId id, const Report& report);
  void drop(JobId id);
  // Call after any of the above. Returns in how many seconds at the latest to call it again.
  std::optional<double> advance();

  // `unfinished` is the build tool's count of the jobs that are not done.
  Activity activity(int64_t unfinished);
  // These two return what has gathered since they were last called.
  CacheFigures take_cache_figures(const Path& build_dir);
  Notices take_notices() { return std::exchange(m_notices, {}); }

private:
  struct Ticket {
    Answer answer;
    Path build_dir;  // the launcher's, which under a nested gpubuild is not its build's
    Build* build = nullptr;
    int kills = 0;
    double pauses_at_start = 0;
  };

  double now();
  const Job* job(JobId id) const;
  void answer(JobId id, Order::Kind kind, int threads = 1);
  JobId enclosing_job(os::ProcessId process) const;
  Cost cost_of(const Job& job, int64_t largest_process);
  bool should_retry(const Job& job, Ending ending);
  void measure();
  void publish_claim();
  void hold_back_failed_builds();

  int m_cores;
  Machine& m_machine;
  std::map<Path, Build> m_builds;
  std::optional<Queue> m_queue;  // made for the first job: most runs have none
  std::map<JobId, Ticket> m_tickets;
  JobId m_last_id = 0;
  std::map<Path, CacheFigures> m_cache_figures;
  std::set<Path> m_builds_without_remote;
  Notices m_notices;
  bool m_is_stopping = false;

  double m_last_reading = 0;  // of the machine's clock
  double m_pauses = 0;        // the seconds that gpubuild has been suspended for
  double m_last_arrival = 0;
  double m_gathers_until = 0;
  double m_next_sample = 0;
};

}  // namespace gpubuild::schedule
