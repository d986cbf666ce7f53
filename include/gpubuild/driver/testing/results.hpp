// test-results.xml: CTest's JUnit file, mended so that a reader sees CTest's verdicts in it, with
// the cases of GoogleTest programs and without secrets. These are pure functions.
#pragma once

#include "gpubuild/driver/testing/googletest.hpp"

namespace gpubuild::testing {

inline constexpr std::string_view k_results_file = "test-results.xml";

struct Results {
  std::string xml;
  size_t tests = 0;    // that were not disabled
  Words failed_cases;  // a line for each
};

// Both throw a failure for a text that is no XML.
Results complete_results(const std::string& junit, const std::vector<Case>& cases);

struct MemberResults {
  std::string member;
  std::string xml;
};
Results merge_results(const std::vector<MemberResults>& members);

}  // namespace gpubuild::testing
