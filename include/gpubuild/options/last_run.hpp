// The options of each project's last run, for --again. They are in the user's cache folder, since
// the build directory is one of the things that they choose.
#pragma once

#include "gpubuild/options/invocation.hpp"

namespace gpubuild::options {

struct LastRun {
  Words words;  // one for each option, with paths made absolute
  Path home;
};

// Leaves out passwords, and what is meant for one run only. Failure is ignored.
void remember_run(const Invocation& invocation);
// Throws a usage error if there has been none.
LastRun recall_run(const Invocation& invocation);

// The earlier flags that the typed ones do not replace.
std::vector<Flag> flags_to_keep(std::vector<Flag> earlier, const std::vector<Flag>& typed,
                                const preset::Preset& preset);

}  // namespace gpubuild::options
