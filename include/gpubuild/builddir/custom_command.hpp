// A custom command may use any feature of the shell, so it runs after the launcher, not under it.
// toolchains/launchers.cmake puts a prefix before each, which waits for the shell's turn and gives
// the shell the variables that were changed for the build tool. Under Make:
//
//   eval "$(gpubuild launch --recipe $$ TARGET || echo exit 75)" &&
//
// Under Ninja the prefix must have no dollar sign, or CMake silently leaves out `install` and any
// POST_BUILD of a custom target. And from CMake 4 on, OUTPUTS is all of them in one word, which may
// be too long for an argument:
//
//   printf %s OUTPUTS | gpubuild launch --turn - && eval `gpubuild launch --exports` &&
#pragma once

#include "gpubuild/base/os/process.hpp"
#include "gpubuild/compiler/context.hpp"

namespace gpubuild::builddir {

// False if the job was cancelled. `output` may be empty.
bool await_shells_turn(os::ProcessId shell, const Path& output, const compiler::Context& context);

// Both are for the shell to evaluate. `line` is all that Make gave it to run.
std::string shell_exports(const compiler::Context& context);
std::string recipe_preamble(const compiler::Context& context, std::string_view line);

// A line of the build tool's output, with the user's commands as they were written.
std::string without_launchers(std::string_view line);

}  // namespace gpubuild::builddir
