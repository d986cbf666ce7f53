// The options of each project's last run, and the rule by which typed options go on top of them.
//
// For --again they are stored in the user's cache folder, since the build directory is one of the
// things that they choose. For `gpubuild test` they are stored in the build directory too, since
// that may be carried to another machine.
#pragma once

#include "gpubuild/config/options/invocation.hpp"

namespace gpubuild::options {

struct LastRun {
  Words words;              // one for each option, with paths made absolute
  Path home;                // as Invocation::home
  Words omitted;            // the options that held a secret, without it
  Path build_dir;           // empty if unknown
  std::string member_here;  // as Invocation::member_here
};

// Stores the run's options, without secrets and those for one run only. Failure is ignored.
void remember_run(const Invocation& invocation, const Path& build_dir);
// The project's last run. Throws a usage error if there has been none.
LastRun recall_run(const Invocation& invocation);

// The last run that built in `build_dir`. If that is empty, the newest run in any build directory
// that the project is known to have, or that lies among its sources.
std::optional<LastRun> recall_build(const Invocation& invocation, const Path& build_dir);

// The earlier flags that still hold once the typed ones are added. One rule serves every option: a
// flag goes if later flags set all that it sets, or take its option back.
//   - Most flags set their option, as a whole. Turning -g or -k on also sets the other.
//   - A flag of an option that adds up sets only its own value, and a -D sets its variable.
// Flags for one run only go too.
std::vector<Flag> flags_to_keep(const std::vector<Flag>& earlier, const std::vector<Flag>& typed,
                                const preset::Preset& preset);

}  // namespace gpubuild::options
