// Gives the launchers of one build their turns, on a thread of its own. The build tool runs much
// wider than the machine, so that the scheduler has many jobs to choose from.
#pragma once

#include <memory>

#include "gpubuild/schedule/timeline.hpp"
#include "gpubuild/util/notices.hpp"

namespace gpubuild::schedule {

struct Setup {
  int cores = 1;
  std::function<int64_t()> budget;  // asked when the first job arrives
  Path build_dir;
  Path history_file;
  Words processors;  // of each architecture that the compiles are for
};

struct Activity {
  int64_t bytes = 0;
  int64_t budget = 0;
  double seconds_left = 0;                              // 0 if there is no telling
  std::vector<std::pair<std::string, double>> running;  // names and seconds, the longest first
};

class Scheduler {
public:
  // Throws a failure if there is no place for its socket.
  static std::unique_ptr<Scheduler> start(const Setup& setup);
  virtual ~Scheduler() = default;

  virtual Path socket_file() const = 0;
  // `unfinished` is the build tool's count of the jobs that are not done.
  virtual Activity activity(int64_t unfinished) = 0;
  // Those that arose since the last call.
  virtual Notices take_notices() = 0;
  // Stops serving, and saves the history. `is_complete`: the build ran to its end.
  virtual Timeline finish(bool is_complete) = 0;
};

}  // namespace gpubuild::schedule
