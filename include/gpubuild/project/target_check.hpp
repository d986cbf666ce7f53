// Whether a configured project will hold the targets that were asked for.
#pragma once

#include "gpubuild/project/gpu_compiles.hpp"
#include "gpubuild/util/error.hpp"

namespace gpubuild::project {

struct TargetCheck {
  GpuCompiles wrong;  // those that lack a target, or are for another GPU too
  // The project as a whole misses the request. Otherwise the wrong files are taken to be pinned on
  // purpose.
  bool fails = false;

  size_t wrong_files() const;
};

// The compiles are of the targets' vendor. If the targets are this machine's, `native` is right.
TargetCheck check_targets(const GpuCompiles& compiles, const gpu::Targets& wanted,
                          bool wanted_are_native);

// "k.cu and 3 more files would be compiled for sm_75, not for sm_90"; about the first wrong list.
std::string describe_wrong(const GpuCompiles& wrong, const gpu::Targets& wanted,
                           const Path& source_dir);
// One warning for each list that some files are pinned to.
Words describe_pinned(const GpuCompiles& wrong, const gpu::Targets& wanted, const Path& source_dir);

// The "file:line" among CMake's inputs that most likely chose the compile's targets, or else its
// CMakeLists.txt.
std::string place_of_list(const GpuCompile& compile, const std::vector<Path>& inputs,
                          const Path& source_dir);

// The variables through which CMake and the vendor's own packages take the targets.
const Words& standard_variables(gpu::Vendor vendor);

}  // namespace gpubuild::project
