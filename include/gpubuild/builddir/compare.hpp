// What has to be done about the differences between two runs, so that the next build equals a clean
// one. This is a pure function, and the only place that decides what is stale.
//
// Ninja and Make notice a declared input that is newer than its output, and a changed command. All
// else is found here. Where the effect of a change is unknown, whatever it could affect runs again.
#pragma once

#include "gpubuild/builddir/state.hpp"

namespace gpubuild::builddir {

// How much of the directory starts anew. Each level includes the one before.
enum class Reset {
  none,
  cache,     // CMake runs from an empty cache; the objects stay, for the build tool to judge
  nested,    // so do nested projects that have a list of architectures
  links,     // everything is linked again, and the compilers are identified again
  compiles,  // all that a compiler may have had a part in is made again; downloads stay
  layout,    // what CMake and the build tool made is removed
  all        // the directory is emptied
};

const Words& names_for(Reset reset);

// What this run sees, and asks for.
struct Present {
  os::FileTime time;
  TextMap fingerprints;
  Differences differences;
  TextMap scripts;  // digests of the edited CMake files, without comments
  std::set<std::string> deliberate_keys;
  Words presets_inputs;
  bool fresh = false;
  bool reconfigure = false;
  bool checks_targets = true;
};

struct Actions {
  Reset reset = Reset::none;
  std::string reason;
  bool is_deliberate = true;    // the user has typed or edited all that changed
  bool only_comments = false;   // so every check of the project's would give the same result
  bool only_cmake_ran = false;  // without gpubuild, as FindCUDA has it do after a compile

  // Files whose change the build tool cannot see in their times. What it made from one before the
  // time given here is made again.
  std::map<std::string, os::FileTime> backdated;
  // Names of files that have come or gone. A compile that may look for one runs again.
  std::set<std::string> names;
  // Commands, by their ids. Those of `rerun` run again over their files, and those of `restart`
  // without them.
  std::set<std::string> rerun;
  std::set<std::string> restart;
};

Actions compare(const State& last, const Present& now, const std::vector<Command>& commands);

}  // namespace gpubuild::builddir
