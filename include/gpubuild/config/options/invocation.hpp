// A command line together with the preset that gives it its meaning.
#pragma once

#include "gpubuild/base/environment.hpp"
#include "gpubuild/base/error.hpp"
#include "gpubuild/config/options/command_line.hpp"
#include "gpubuild/config/options/membership.hpp"
#include "gpubuild/model/cmake/project.hpp"

namespace gpubuild::options {

struct Invocation {
  Words words;
  Environment environment;
  Path source_dir;
  cmake::Project top_file;  // what the first CMakeLists.txt alone says
  preset::Preset preset;
  std::vector<Flag> flags;
  preset::GivenOptions given;
  // Where the default folders start: the working directory, or from a subfolder the project's top.
  Path home;
  Notices notices;
  Membership membership;
  // The members of a stack, whose own preset then only serves to read the command line.
  std::vector<Invocation> members;
  bool is_workspace = false;
  std::string member_here;  // the member of the workspace that the working directory is in, if any
  Words passed_on;          // what followed "--"
  std::string rocm_path;    // the CMake variable ROCM_PATH of a typed --cmake-preset

  // Whether the command line turns this switch of the core on.
  bool has(preset::CoreOption option) const;
  // What the command line gives for this option of the core; null if nothing.
  const preset::Setting* typed(preset::CoreOption option) const;
  // An environment variable's value; empty if it is not set.
  std::string variable(std::string_view name) const;
};

// Finds the project and loads its preset, reading only the options that choose those. Throws a
// usage error.
Invocation find_preset(const Words& words, const Environment& environment);
// Does the same, and then reads every option, with the last run's for --again.
Invocation read_invocation(const Words& words, const Environment& environment);

// The typed options on top of those of the last build in `build_dir`; if that is empty, of the
// project's last build in any directory.
Invocation on_top_of_build(const Invocation& typed, const Path& build_dir);

// Turns the member's `selected_only` options off.
void deselect(Invocation& member);

}  // namespace gpubuild::options
