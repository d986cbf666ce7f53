// One real run, from taking its locks to its last step.
#pragma once

#include "gpubuild/base/os/file.hpp"
#include "gpubuild/driver/execution.hpp"

namespace gpubuild::run {

// Waits for another gpubuild there, and says so.
os::FileLock lock_directory(const Path& build_dir);

// A project's settings, with the findings of its build directory unless others are given. Throws if
// the host is not ready for them.
using Resolve = std::function<settings::Settings(const options::Invocation& project,
                                                 const std::optional<project::Findings>&)>;

// With real processes, the scheduler, the log and the console. Fills in the outcome, and throws if
// a step fails. `on_start` gets the run's directory once that is locked; if it is not called, there
// is nothing to do.
using OnStart = std::function<void(const Path& home)>;
void run_session(stack::Stack& stack, const Resolve& resolve, const OnStart& on_start,
                 os::Channel channel, report::Outcome& outcome);

}  // namespace gpubuild::run
