// One real run in a build directory, from taking its lock to the closing summary.
#pragma once

#include "gpubuild/report/outcome.hpp"

namespace gpubuild::run {

// Resolves the settings again, and throws if the host is not ready for them.
using Refresh = std::function<settings::Settings(const project::Findings&)>;

// Plans once the directory is ours, and runs the plan. `refresh` is called after dependencies have
// been installed, and for new findings. Fills in the outcome as it goes, and throws if a step
// fails.
void run_session(const settings::Settings& settings, const Refresh& refresh, os::Channel channel,
                 report::Outcome& outcome);

}  // namespace gpubuild::run
