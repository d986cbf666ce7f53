// Spreads compiles over a Slurm job array. Its tasks only fill the shared cache and never write
// into the build directory, so whatever happens to them, the local build that follows is right.
#pragma once

#include "gpubuild/config/settings/settings.hpp"

namespace gpubuild::slurm {

// Beside each NAME.compile: NAME.sent once it is submitted, and NAME.done, with its cost, once a
// task has put it into the cache.
inline Path beside(Path compile, const char* extension) {
  return compile.replace_extension(extension);
}

struct Submitter {
  os::Command sbatch;  // with the build's environment
  std::function<os::Captured(const os::Command&)> run;
  Say say;
  std::function<void(const Notice&)> tell;
};

// Submits the compiles that are deferred in `folder` and have not been submitted before, and waits.
// Returns how many there were. Throws a host error if Slurm refuses the job or its nodes cannot see
// the folder.
size_t submit_deferred(const Path& folder, const settings::Settings& settings,
                       const Submitter& submitter);

// One task's work, on a node. The list names files of the working directory.
void compile_share(const Path& list, const Say& say);

}  // namespace gpubuild::slurm
