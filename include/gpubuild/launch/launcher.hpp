// `gpubuild launch`: stands before each command of a build.
//
//   launch [LAUNCHER...] COMPILER ARGS...   waits its turn, uses the cache, repairs the depfile
//   launch --link PROGRAM ARGS...           waits its turn
//   launch --turn|--recipe|--exports ...    for a custom command: see custom_command.hpp
//   launch --check STORE PROGRAM ARGS...    for a try_compile: see check.hpp
//
// One compile:
//
// 1. The launcher reads the build's Context, and classifies the command.
// 2. It asks the scheduler for a turn. It may first be told to only look in the cache, and it runs
//    again from here if its compiler is stopped to make room.
// 3. A Compilation takes the object from the cache, compiles it whole, or divides it. Then each GPU
//    gets a `launch --part` with a turn of its own, and the host's code a last one.
// 4. The object gets the time at which the compile started, so that a file which was saved
//    meanwhile is newer.
// 5. The launcher prints the output of the last attempt, and ends as the compiler did.
//
// Outside a build by gpubuild there are no turns, and a cache only if the command names one.
#pragma once

#include "gpubuild/util/files.hpp"
#include "gpubuild/util/text.hpp"

namespace gpubuild::launch {

// How a launcher ends whose job is not run because the build has failed.
inline constexpr int k_exit_cancelled = 75;
inline constexpr std::string_view k_cancelled_line = "gpubuild: not started, after an error";

// Called when a custom command of a build by gpubuild is about to run, with its first output.
using BeforeCustomCommand = std::function<void(const Path& build_dir, const Path& output)>;

// Returns the command's exit status, or dies of the signal that the command died of.
int launch(const Words& words, const BeforeCustomCommand& before);

}  // namespace gpubuild::launch
