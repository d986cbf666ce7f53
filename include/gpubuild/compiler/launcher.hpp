// The launcher stands before each compile and link of a build, and runs it under the scheduler.
//
// 1. It asks for a turn. It may first be told only to look in the cache, and it starts again from
//    here if its compiler is stopped to make room.
// 2. compile.hpp takes the object from the cache, compiles it whole, or splits it. The scheduler
//    measures and stops a job by its process, so each GPU then gets a `launch --part` with a turn
//    of its own, and the host's code a last one.
// 3. The object is dated to the start of the compile, so that a file saved meanwhile is newer.
//    The depfile gets the files that the assembler has embedded.
// 4. The build's log gets the reasons for the compile and for a miss.
//
// A launcher of the user's that may do work of its own runs first, and calls this one again: see
// shims.hpp. Outside a build by gpubuild there are no turns, and a cache only if the command names
// one.
#pragma once

#include "gpubuild/compiler/context.hpp"
#include "gpubuild/compiler/run.hpp"

namespace gpubuild::compiler {

// The exit status and message of a launcher whose job is cancelled because the build has failed.
inline constexpr int k_exit_cancelled = 75;
inline constexpr std::string_view k_cancelled_line = "gpubuild: not started, after an error";

// `words` are any launchers, the program and its arguments. These return nothing if the job was
// cancelled, and where there is nothing else to do, the program replaces this process.
std::optional<CompileResult> launch_compile(const Words& words, const Context& context);
std::optional<CompileResult> launch_part(const Path& folder, size_t index, const Words& words,
                                         const Context& context);
std::optional<CompileResult> launch_link(Words words, const Context& context);

// The command to run in place of this process, if `name` is one of the links of shims.hpp.
std::optional<os::Command> command_behind_shim(const std::string& name, Words arguments);

}  // namespace gpubuild::compiler
