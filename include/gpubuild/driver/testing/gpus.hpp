// Sharing tests out over GPUs. CTest's resource allocation decides who gets which:
//
// 1. `share_gpus` writes a resource file with so many slots for each GPU, and hooks
//    toolchains/on-gpus.ctest into the list of tests. The hook does nothing for a plain ctest.
// 2. That script asks for a slot for each test, and puts `gpubuild action on-gpu` before it. Where
//    there are fewer tests than slots, each asks for its share of them.
// 3. `run_on_gpu` turns CTest's answer into the vendor's variable. A GoogleTest program that has
//    several slots runs as one shard in each.
#pragma once

#include "gpubuild/base/error.hpp"
#include "gpubuild/base/files.hpp"
#include "gpubuild/base/text.hpp"

namespace gpubuild::testing {

// Turns the hook on. Its value is the gpubuild that starts the tests.
inline const std::string k_starter_variable = "GPUBUILD_TEST_STARTER";
// With its number and a colon, before each line of a shard's output.
inline constexpr std::string_view k_shard_label = "shard ";

inline Path resource_file(const Path& test_dir) {
  return test_dir / "Testing/gpubuild/gpus.json";
}

// `gpus` is as in "HIP_VISIBLE_DEVICES=0,1".
void share_gpus(const Path& test_dir, const std::string& gpus, int64_t per_gpu);
// Throws an Error with the command's status if that is not 0.
void run_on_gpu(const std::string& gpus, const Words& command, const Say& say);

}  // namespace gpubuild::testing
