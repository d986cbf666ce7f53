// What happens during a run. Steps send these, and all printing is done by observers.
#pragma once

#include "gpubuild/schedule/scheduler.hpp"

namespace gpubuild::report {

struct StepId {
  std::string member;  // of a stack; else empty
  std::string name;

  std::string label() const { return member.empty() ? name : member + ": " + name; }
  bool operator<(const StepId& other) const {
    return std::tie(member, name) < std::tie(other.member, other.name);
  }
};

struct StepResult {
  enum class Status { done, skipped, failed, stopped };  // the last by another member
  StepId step;
  Status status = Status::done;
  double seconds = 0;

  const char* status_name() const {
    constexpr const char* k_names[] = {"ok", "skipped", "failed", "stopped"};
    return k_names[static_cast<int>(status)];
  }
};

// Asks what the jobs are doing, given how many of them are not done. Empty without a scheduler.
using ActivityProbe = std::function<schedule::Activity(int64_t unfinished)>;

class Observer {
public:
  virtual ~Observer() = default;
  // `reason` may be empty.
  virtual void step_started(const StepId& /*step*/, const std::string& /*reason*/,
                            const Words& /*argv*/) {}
  // One line of a step's output, without its newline.
  virtual void output(const StepId& /*step*/, std::string_view /*line*/) {}
  // The start of a line whose end is slow to come, such as a question. `output` gets it too.
  virtual void unfinished_line(const StepId& /*step*/, std::string_view /*text*/) {}
  virtual void notice(const StepId& /*step*/, const Notice& /*notice*/) {}
  // Several times a second, and after each burst of output.
  virtual void tick(const ActivityProbe& /*probe*/) {}
  virtual void step_finished(const StepResult& /*result*/) {}
};

}  // namespace gpubuild::report
