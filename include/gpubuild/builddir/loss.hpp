// How much compiled work is about to be thrown away.
#pragma once

#include "gpubuild/builddir/prepare.hpp"

namespace gpubuild::builddir {

struct Loss {
  size_t files = 0;
  double seconds = 0;  // on one core
};

// The times are from the history, or else from Ninja's log. Both change nothing.
Loss loss_by_reset(const Path& build_dir, Reset reset, const Path& history_file);
// Of the objects whose commands differ from those of the last build.
Loss loss_by_new_commands(const Path& build_dir, const Path& history_file);

// In the state folder: compile_commands.json as the last build had it.
inline constexpr std::string_view k_built_commands = "built-commands.json";
// Call before that file is removed.
void keep_built_commands(const Path& build_dir);

}  // namespace gpubuild::builddir
