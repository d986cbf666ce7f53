// Parses the lines that compilers and build tools print, and finds among them why a command failed.
#pragma once

#include "gpubuild/base/text.hpp"

namespace gpubuild::report {

struct Progress {
  int64_t done = 0;
  int64_t total = 0;  // 100 for Make, which counts in percent
  bool in_percent = false;
};

// Ninja's "[3/10] ..." and Make's "[ 30%] ...".
std::optional<Progress> parse_progress(std::string_view line);

// Ninja's line for a command that has failed. Its outputs follow, and then the command.
inline constexpr std::string_view k_ninjas_failure = "FAILED: ";

// The rule in the brackets of "make[2]: *** [a.dir/build.make:76: a.dir/a.o] Error 1", in any
// language. Empty for another line.
std::string_view makes_failed_rule(std::string_view line);

struct Diagnostic {
  bool is_error = false;
  std::string file;  // empty if the line names none
  int64_t line = 0;
  int64_t column = 0;
  std::string message;
  std::string_view keyword;  // "error" or "warning", where it stands in the line
};

// The first line of an error or a warning from GCC, clang, nvcc, MSVC, a linker or CMake.
std::optional<Diagnostic> parse_diagnostic(std::string_view line);

struct Cause {
  Words lines;      // the error with its context, or else the last words of what failed
  std::string fix;  // empty unless the error is a well-known one
};

// `output` is all that a failed compiler, CMake, Ninja or Make printed.
Cause find_cause(std::string_view output);
// For "Could NOT find Threads", the compiler's error in CMake's log of its checks.
std::optional<Cause> cause_behind_threads(const Cause& cause, std::string_view checks_log);
// The causes in the output of a build that kept going: one for each command that failed.
std::vector<Cause> find_all_causes(std::string_view output);

// Appends a line to the output that is kept for finding causes, and keeps its size bounded.
void keep_for_causes(std::string& output, std::string_view line);

}  // namespace gpubuild::report
