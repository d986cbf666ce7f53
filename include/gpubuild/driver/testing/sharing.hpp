// Which GPUs each test asks CTest for. These are pure functions; gpus.hpp has the whole mechanism.
#pragma once

#include "gpubuild/base/text.hpp"

namespace gpubuild::testing {

// Of a GPU, in a test's RESOURCE_GROUPS. With it, the group is gpubuild's and not the project's.
inline constexpr std::string_view k_marker_resource = "gpubuild";

struct ResourceRequest {
  std::string type;
  int64_t slots = 1;
};

// A test as `ctest --show-only=json-v1` describes it.
struct ListedTest {
  std::string name;
  bool has_program = true;
  Words properties;  // their names
  Words environment;
  std::vector<std::vector<ResourceRequest>> groups;
};

// Nothing unless CTest's output holds a list.
std::optional<std::vector<ListedTest>> parse_test_list(std::string_view output);

struct Assignment {
  std::string name;
  std::string groups;  // its RESOURCE_GROUPS from now on
  bool runs_alone = false;
  bool is_started_by_ctest = false;  // which reports that it has no program

  bool operator==(const Assignment&) const = default;
};

struct Sharing {
  std::string type;   // the resource that stands for a GPU
  int64_t slots = 1;  // that each GPU has
  std::vector<Assignment> tests;
};

// With `per_gpu` at 0, only the tests that declare a GPU get one. Nothing if CTest needs no help:
// no test is to get a GPU, or one of them generates the resource file.
std::optional<Sharing> plan_sharing(const std::vector<ListedTest>& tests, int64_t gpus,
                                    int64_t per_gpu);

}  // namespace gpubuild::testing
