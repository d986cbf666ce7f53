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

namespace gpubuild::driver {

// False if the job was cancelled. `output` may be empty.
bool await_shells_turn(os::ProcessId shell, const Path& output, const compiler::Context& context);
// A prefix that failed would send the shell on to the command's `|| FALLBACK`. So under Ninja,
// `--turn` only leaves a note of a cancellation, and `--exports` then has the shell exit.
void note_cancelled(os::ProcessId shell, const compiler::Context& context);
bool was_cancelled(const compiler::Context& context);

// The `export` commands that give the shell those variables back.
std::string shell_exports(const compiler::Context& context);

// `line` is all that Make gave the shell to run. A nested Make runs one job without a token, so
// this waits for one on its behalf. It returns what has the shell open the jobserver as descriptor
// 8, and give the token back when it ends.
std::string share_jobserver(const compiler::Context& context, std::string_view line);
// What the shell evaluates after share_jobserver's text, once it has its turn.
std::string recipe_preamble(const compiler::Context& context, std::string_view line);

// A line of the build tool's output, with the user's commands as they were written.
std::string without_launchers(std::string_view line);

}  // namespace gpubuild::driver
