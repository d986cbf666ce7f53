// One attempt at a compile, with or without a cache.
#pragma once

#include "gpubuild/compile/repair.hpp"
#include "gpubuild/launch/context.hpp"
#include "gpubuild/schedule/job.hpp"

namespace gpubuild::launch {

struct Attempt {
  os::Exit exit;
  std::string out;  // both empty unless the output was held back
  std::string err;
  schedule::CacheResult cache_result = schedule::CacheResult::not_asked;
  std::string bypass_reason;
  bool is_unmeasured = false;  // its time is not what the compile costs
  bool remote_failed = false;
  bool was_left_out = false;  // it only looked, and missed
  bool is_divided = false;    // its parts are still to run
};

struct Conditions {
  Environment environment;  // the compiler's whole environment
  std::string extra_flag;   // changes how the compiler works, and not what it makes
  bool hold_output = false;
  bool only_looks = false;  // in the cache
  std::function<void()> on_tick;
};

// A compiler's name may be one of ccache's links.
inline Conditions uncached(Conditions conditions) {
  conditions.environment["CCACHE_DISABLE"] = "1";
  return conditions;
}

inline Conditions held_and_uncached(Conditions conditions) {
  conditions.hold_output = true;
  return uncached(std::move(conditions));
}

inline Attempt bypassed(Attempt attempt, const std::string& reason) {
  attempt.cache_result = schedule::CacheResult::bypass;
  attempt.bypass_reason = reason;
  return attempt;
}

// For the compiler, from the launcher's own.
Environment compilers_environment(const compile::Command& command, const Context& context,
                                  const Environment& ours);

Attempt run_program(const Words& argv, const Conditions& conditions);

// Whether anything is left to do after the compiler has run.
bool needs_repair(const compile::Command& command);

// Runs the compiler, and repairs the depfile. `repaired` is false if that file is not as it should
// be.
struct Compiled : Attempt {
  bool repaired = true;
};
Compiled compile_directly(const compile::Command& command, const Conditions& conditions);

// For a compile whose compiler has not written it.
void write_depfile(const compile::Command& command, const Words& files_read);

}  // namespace gpubuild::launch
