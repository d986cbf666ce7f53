// What happens during a run. The runner sends these, and all printing is done by observers.
#pragma once

#include "gpubuild/plan/plan.hpp"
#include "gpubuild/schedule/scheduler.hpp"

namespace gpubuild::report {

struct StepResult {
  enum class Status { done, skipped, failed };
  std::string name;
  Status status = Status::done;
  double seconds = 0;

  const char* status_name() const {
    return status == Status::done ? "ok" : status == Status::failed ? "failed" : "skipped";
  }
};

// Asks what the build is doing, given how many of its jobs are not done. Empty without a scheduler.
using ActivityProbe = std::function<schedule::Activity(int64_t unfinished)>;

class Observer {
public:
  virtual ~Observer() = default;
  virtual void step_started(const plan::Step& /*step*/) {}
  // One line of a step's output, without its newline.
  virtual void output(std::string_view /*line*/) {}
  // Several times a second, and after each burst of output.
  virtual void tick(const ActivityProbe& /*probe*/) {}
  virtual void step_finished(const StepResult& /*result*/) {}
  virtual void notice(const Notice& /*notice*/) {}
};

}  // namespace gpubuild::report
