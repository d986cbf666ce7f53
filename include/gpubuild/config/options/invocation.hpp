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
  // Of a stack, whose own preset is then only for reading the command line. Empty otherwise.
  std::vector<Invocation> members;
  bool is_workspace = false;
  Words passed_on;  // what followed "--"

  // Whether the command line turns this switch of the core on.
  bool has(preset::CoreOption option) const;
  // What the command line gives for it; null if nothing.
  const preset::Setting* typed(preset::CoreOption option) const;
  // Of the environment; empty if it is not set.
  std::string variable(std::string_view name) const;
};

// Both throw a usage error. The first reads only the options that choose the preset.
Invocation find_preset(const Words& words, const Environment& environment);
Invocation read_invocation(const Words& words, const Environment& environment);

// The typed options on top of those of the last build in that directory, or with none, anywhere.
Invocation on_top_of_build(const Invocation& typed, const Path& build_dir);

// Turns the member's `selected_only` options off.
void deselect(Invocation& member);

}  // namespace gpubuild::options
