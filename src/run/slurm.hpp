// Spreads compiles over a Slurm job array. Its tasks only fill the shared cache and never write
// into the build directory, so whatever happens to them, the local build that follows is right.
#pragma once

#include "gpubuild/run/runner.hpp"

namespace gpubuild::run {

// Beside each NAME.compile: NAME.sent once it is submitted, and NAME.done, with its cost, once a
// task has put it into the cache.
inline Path beside(Path compile, const char* extension) {
  return compile.replace_extension(extension);
}

// Submits the compiles that are deferred in `folder` and have not been submitted before, and waits.
// `sbatch` has the build's environment. Returns how many there were. Throws a host error if Slurm
// refuses the job or its nodes cannot see the folder.
size_t submit_deferred(const Path& folder, const os::Command& sbatch,
                       const settings::Settings& settings, Runner& runner);

}  // namespace gpubuild::run
