// test-results.xml. CTest writes it, and knows a GoogleTest program as one test.
#pragma once

#include "gpubuild/base/files.hpp"
#include "gpubuild/base/text.hpp"

namespace gpubuild::testing {

inline constexpr std::string_view k_results_file = "test-results.xml";

// One case of a GoogleTest program.
struct Case {
  enum class Result { passed, skipped, failed, unfinished };
  std::string test;  // as CTest names the program's run
  std::string name;
  Result result = Result::unfinished;
  int64_t milliseconds = 0;
  std::string output;  // unless it passed
};

// Those that CTest's LastTest.log shows to have begun.
std::vector<Case> cases_in(std::string_view log);

// Adds the cases of the last run in `test_dir` to the file, and takes secrets out of it. Returns a
// line for each case that failed.
Words complete_results(const Path& test_dir, const Path& file);

struct NamedResults {
  std::string member;
  Path file;
};
// Returns the number of tests. `merged` may be one of the files.
size_t merge_results(const std::vector<NamedResults>& files, const Path& merged);

}  // namespace gpubuild::testing
