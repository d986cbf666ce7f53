// One real run in a build directory, from taking its lock to its last step.
#pragma once

#include "gpubuild/os/file.hpp"
#include "gpubuild/steps/execution.hpp"

namespace gpubuild::run {

// Waits for another gpubuild there, and says so.
os::FileLock lock_directory(const Path& build_dir);

// Plans, and runs each step whose turn has come. Fills in the outcome as it goes, and throws if a
// step fails.
void run_plan(const settings::Settings& settings, const steps::Services& services,
              steps::ProjectState& project);

// The same once the directory is ours, with real processes, the scheduler, the log and the console.
// `refresh` is called after dependencies have been installed, and for new findings.
void run_session(const settings::Settings& settings, const steps::Refresh& refresh,
                 os::Channel channel, report::Outcome& outcome);

}  // namespace gpubuild::run
