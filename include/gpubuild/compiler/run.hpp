// Running a compiler, and what comes of it.
#pragma once

#include "gpubuild/compiler/command.hpp"
#include "gpubuild/schedule/job.hpp"

namespace gpubuild::compiler {

struct CompileResult {
  os::Exit exit;
  std::string out;  // both empty unless the output was held back
  std::string err;
  schedule::CacheResult cache_result = schedule::CacheResult::not_asked;
  std::string bypass_reason;
  bool is_unmeasured = false;  // its time is not what the compile costs
  bool was_audited = false;

  bool is_hit() const { return cache_result == schedule::CacheResult::hit; }
  // Appends the result of a later command, whose exit status replaces this one's.
  void add(const CompileResult& next);
};

struct RunConditions {
  Environment environment;  // the compiler's whole environment
  std::string extra_flag;   // changes how the compiler works, and not what it makes
  bool holds_output = false;
  std::function<void()> on_tick;

  // These conditions with the output held back and the variables added. ccache is turned off, since
  // the compiler's name may be one of its links.
  RunConditions held(const Environment& variables = {}) const;
};

CompileResult bypassed(CompileResult result, const std::string& reason);

CompileResult run_program(const Words& argv, const RunConditions& conditions);

// A path that starts this very binary while this process lives, even after an upgrade has replaced
// or removed its file.
Path running_binary();
// Runs the user's own command, and repairs its depfile.
CompileResult run_plainly(const Command& command, const RunConditions& conditions);

}  // namespace gpubuild::compiler
