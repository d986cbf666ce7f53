// Connects the queue to real processes: reads the launchers' messages, measures their jobs, and
// carries out the queue's decisions.
#pragma once

#include "gpubuild/os/socket.hpp"
#include "gpubuild/schedule/scheduler.hpp"

namespace gpubuild::schedule {

class Dispatcher {
public:
  explicit Dispatcher(Setup setup) : m_setup(std::move(setup)) {}

  // What to wait for, and for how long at most.
  std::vector<std::pair<JobId, const os::Handle*>> handles() const;
  std::chrono::milliseconds patience() const;

  void connect(const os::Handle& socket);
  void on_ready(JobId id);
  // Call after every wait.
  void advance();

  Activity activity(int64_t unfinished) const;
  Notices take_notices() { return std::exchange(m_notices, {}); }
  Timeline finish(bool is_complete);

private:
  struct Peer {
    os::Handle handle;  // its socket; for a custom command that runs, its shell
    std::string input;
    bool is_shell = false;
    int kills = 0;
  };

  double now() const;
  const Job* job(JobId id) const;
  void on_request(JobId id, Request request);
  void on_end(JobId id, Ending ending, int64_t largest_process);
  void start(JobId id);
  void grant(JobId id, int threads);
  void drop(JobId id, const std::optional<Cost>& cost = std::nullopt);
  JobId enclosing_job(os::ProcessId process) const;
  void measure();
  void add_processor_costs();

  Setup m_setup;
  std::chrono::steady_clock::time_point m_start = std::chrono::steady_clock::now();
  std::optional<Queue> m_queue;  // made for the first job: most runs have none
  std::map<JobId, Peer> m_peers;
  JobId m_last_id = 0;
  History m_history;
  History m_news;
  Timeline m_timeline;
  Notices m_notices;
  double m_first_arrival = 0;
  double m_last_arrival = 0;
  double m_next_sample = 0;
  bool m_is_gathering = false;
};

}  // namespace gpubuild::schedule
