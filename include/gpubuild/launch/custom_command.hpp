// A custom command may use any feature of the shell, so it runs after the launcher, not under it.
// toolchains/launchers.cmake puts before each one, on a POSIX system:
//
//   gpubuild_job=OUTPUTS && eval "$(gpubuild launch --shell $$ FIRST_OUTPUT || echo exit 75)" &&
//
// The launcher waits for the shell's turn, and prints what the shell has to do first.
#pragma once

#include "gpubuild/launch/context.hpp"
#include "gpubuild/os/process.hpp"

namespace gpubuild::launch {

// False if the job was cancelled. `output` may be empty.
bool await_shells_turn(os::ProcessId shell, const Path& output, const Context& context);

// For the shell to evaluate. `line` is all that it was given to run, if that is a recipe of Make's.
std::string shell_preamble(const Context& context, std::string_view line);

// A line of the build tool's output, with the user's commands as they were written.
std::string without_launchers(std::string_view line);

}  // namespace gpubuild::launch
