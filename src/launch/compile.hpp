// One attempt at a compile, with or without a cache.
#pragma once

#include "gpubuild/launch/compile_command.hpp"
#include "gpubuild/launch/repair.hpp"
#include "gpubuild/launch/tally.hpp"
#include "gpubuild/os/process.hpp"

namespace gpubuild::launch {

struct Attempt {
  os::Exit exit;
  std::string out;  // both empty unless the output was held back
  std::string err;
  CacheResult cache_result = CacheResult::not_asked;
  bool ran_elsewhere = false;
  bool remote_failed = false;
  bool was_deferred = false;
};

struct Conditions {
  Environment environment;  // the compiler's whole environment
  std::string extra_flag;   // changes how the compiler works, and not what it makes
  bool hold_output = false;
  std::function<void()> on_tick;
};

Attempt run_program(const Words& argv, const Conditions& conditions);

// Whether anything is left to do after the compiler has run.
bool needs_repair(const CompileCommand& command);
// The user's launchers and the compiler.
Words full_command(const CompileCommand& command);

// Runs the compiler, calls `adjust` if it succeeded, and repairs the depfile. `repaired` is false
// if that file is not as it should be.
struct Compiled : Attempt {
  bool repaired = true;
};
Compiled compile_directly(const CompileCommand& command, const Conditions& conditions,
                          const std::function<void(Repair&)>& adjust = {});

// The name by which the build tool should know a dependency.
std::string name_for_build_tool(const std::string& name);

}  // namespace gpubuild::launch
