// `gpubuild exec`: any build under gpubuild's targets, scheduler and cache.
//
// 1. The command gets an environment in which its compilers are shims (mirrors.hpp), and in which
//    the usual variables hold the targets.
// 2. It runs with our streams, while the scheduler serves its compiles. Each reaches
//    `launch_from_shim`, and goes on as a compile of a CMake build does.
// 3. Each notes the targets that its object really holds, and whether a mirror's path has got into
//    it. Both are judged at the end.
//
// The settings' build directory only holds the records, and lies outside the project.
#pragma once

#include "gpubuild/compiler/run.hpp"
#include "gpubuild/driver/exec/mirrors.hpp"
#include "gpubuild/driver/report/outcome.hpp"

namespace gpubuild::exec {

os::Command command_among_mirrors(const settings::Settings& settings, Words argv, Mirrors& mirrors);

struct Streams {
  os::OutputHandler on_output;  // if set, it gets what the command prints
  std::function<void(const Notice&)> tell;
};

// Fills in the outcome, and returns how the command ended. Throws a failure if that went well, and
// yet the result is not what was asked for.
os::Exit run_command(const settings::Settings& settings, const Words& argv, const Streams& streams,
                     report::Outcome& outcome);

// `words` are the real compiler and its arguments. As compiler::launch_compile.
std::optional<compiler::CompileResult> launch_from_shim(const Words& words);

// In the run's folder: the targets of the objects, one on each line.
inline constexpr std::string_view k_targets_file = "targets";
// There too: the folder of the mirrors, and the outputs that hold its path, one on each line.
inline constexpr std::string_view k_store_file = "mirrors";
inline constexpr std::string_view k_mirrored_outputs_file = "mirrored-outputs";

}  // namespace gpubuild::exec
