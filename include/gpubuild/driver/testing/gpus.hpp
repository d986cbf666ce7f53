// Giving GPUs to tests. CTest's resource allocation decides who gets which, and CTest alone judges.
//
// 1. `run_ctest` asks CTest for its list of tests. If the project has a resource file of its own,
//    or no test is to get a GPU, plain CTest runs.
// 2. Otherwise it writes a resource file, and a script with the groups that sharing.hpp has
//    planned. A hook in the top CTestTestfile.cmake reads that; it does nothing for a plain ctest.
// 3. The script puts `start_test` before each test. A test that has declared its GPUs is told
//    their numbers by CTest, and sees all, so that the numbers mean what it expects. Any other is
//    shown only the GPU that it was given.
//
// The verdict stays the same, because `start_test` becomes the test. If it cannot, it crashes,
// which no property forgives. Only shards run as its children, and only for a test whose verdict is
// its exit status.
#pragma once

#include "gpubuild/base/error.hpp"
#include "gpubuild/base/files.hpp"
#include "gpubuild/base/text.hpp"

namespace gpubuild::testing {

// With its number and a colon, before each line of a shard's output.
inline constexpr std::string_view k_shard_label = "shard ";
// The start of the names of the variables by which the script informs `start_test`.
inline const std::string k_test_variables = "GPUBUILD_TEST_";

struct TestGpus {
  std::string variable;  // that shows a program only some GPUs
  Words ids;             // for that variable
  Words numbers;         // as a program counts the same GPUs among all that it sees
};

// Both end this process as the command ends.
[[noreturn]] void run_ctest(const Words& ctest, const Path& test_dir, const TestGpus& gpus,
                            int64_t per_gpu, const Say& say);
[[noreturn]] void start_test(const Words& command, const Say& say);

}  // namespace gpubuild::testing
