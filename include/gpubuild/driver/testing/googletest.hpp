// The cases of GoogleTest programs, each of which is one test to CTest.
#pragma once

#include "gpubuild/base/text.hpp"

namespace gpubuild::testing {

struct Case {
  enum class Result { passed, skipped, failed, unfinished };
  std::string test;  // as CTest names the program's run
  std::string name;
  Result result = Result::unfinished;
  int64_t milliseconds = 0;
  std::string output;  // unless it passed

  bool has_failed() const { return result >= Result::failed; }
  std::string_view complaint() const {
    return result == Result::failed ? "failed" : "crashed or timed out";
  }
};

// The cases that CTest's LastTest.log shows to have begun.
std::vector<Case> cases_in(std::string_view log);

}  // namespace gpubuild::testing
