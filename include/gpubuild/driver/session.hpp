// One real run, from taking its locks to its last step.
#pragma once

#include "gpubuild/base/os/file.hpp"
#include "gpubuild/driver/report/outcome.hpp"
#include "gpubuild/driver/stack/stack.hpp"

namespace gpubuild::driver {

// Waits for another gpubuild there, and says so.
os::FileLock lock_directory(const Path& build_dir, const std::function<void(const Notice&)>& tell);

// A project's settings, with the findings of its build directory unless others are given. Throws if
// the host is not ready for them.
using Resolve = std::function<settings::Settings(const options::Invocation& project,
                                                 const std::optional<project::Findings>&)>;

// How a run is shown. The driver prints nothing itself.
class Display {
public:
  virtual ~Display() = default;
  virtual bool is_on_terminal() const = 0;
  virtual void announce(const settings::Settings& settings) = 0;
  // Called once the run's directory is locked. Returns the observers of its steps.
  virtual std::vector<report::Observer*> open(const Path& home, const Path& log, bool verbose) = 0;
  // These two are for what happens outside a step.
  virtual void tell(const std::string& member, const Notice& notice) = 0;
  virtual void complain(const Error& error) = 0;
};

// Fills in the outcome, and throws if a step fails.
void run_session(stack::Stack& stack, const Resolve& resolve, Display& display,
                 report::Outcome& outcome);

}  // namespace gpubuild::driver
