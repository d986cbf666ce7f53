// The options of each project's last run. For --again they are in the user's cache folder, since
// the build directory is one of the things that they choose. For `gpubuild test` they are in that
// directory too, since it may be carried to another machine.
#pragma once

#include "gpubuild/config/options/invocation.hpp"

namespace gpubuild::options {

struct LastRun {
  Words words;  // one for each option, with paths made absolute
  Path home;
  Words omitted;   // the options that held a secret, without it
  Path build_dir;  // empty if unknown
};

// Leaves out secrets, and what is meant for one run only. Failure is ignored.
void remember_run(const Invocation& invocation, const Path& build_dir);
// Throws a usage error if there has been none.
LastRun recall_run(const Invocation& invocation);

// Of the last run that built in that directory; or with none, in any that the project is known to
// have or that lies among its sources.
std::optional<LastRun> recall_build(const Invocation& invocation, const Path& build_dir);

// The earlier flags that the typed ones do not replace.
std::vector<Flag> flags_to_keep(std::vector<Flag> earlier, const std::vector<Flag>& typed,
                                const preset::Preset& preset);

}  // namespace gpubuild::options
