// One real run in a build directory, from taking its lock to the closing summary.
#pragma once

#include "gpubuild/settings/settings.hpp"

namespace gpubuild::run {

// Plans once the directory is ours, and runs the plan. With `json`, standard output gets the result
// alone. Throws if a step fails.
void run_session(const settings::Settings& settings, bool json);

}  // namespace gpubuild::run
