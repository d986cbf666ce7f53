// The GPU code that a configured project will compile, as CMake's code model shows it, and whether
// that is for the requested targets.
#pragma once

#include "gpubuild/base/error.hpp"
#include "gpubuild/model/cmake/file_api.hpp"
#include "gpubuild/model/gpu/spelling.hpp"

namespace gpubuild::project {

// Sources that are compiled for the same targets.
struct GpuCompile {
  gpu::Vendor vendor = gpu::Vendor::amd;
  gpu::FlagTargets code;  // empty where the compiler's own default holds
  std::vector<Path> sources;
  Path source_dir;  // of the CMakeLists.txt that has their target
  bool is_in_library = false;
  // Plain C++, which hipcc compiles for GPUs whether or not it has a kernel.
  bool is_implicit = false;
  bool is_module = false;  // PTX that a program loads, and the driver compiles for any later GPU
  std::string language;    // CMake's; empty for a custom command
};

using GpuCompiles = std::vector<GpuCompile>;

// The project's GPU compiles, including those of FindCUDA and FindHIP, but of no other custom
// command and no nested project. `environment` is the build's.
GpuCompiles gpu_compiles(const cmake::Reply& reply, const Environment& environment);

// The compiles of one vendor.
GpuCompiles compiles_for(GpuCompiles compiles, gpu::Vendor vendor);
// Every target that any of the compiles is for.
gpu::Targets targets_of(const GpuCompiles& compiles);
// Whether any compile is more than C++ that hipcc happens to compile.
bool has_gpu_code(const GpuCompiles& compiles);

struct TargetCheck {
  GpuCompiles wrong;  // those that lack a target, or are for another GPU too
  // The project as a whole misses the request. Otherwise the wrong files are taken to be pinned on
  // purpose.
  bool fails = false;
  // The project's code runs on the requested GPUs, even if the check fails.
  bool runs = false;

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
// Each "file:line" of the project's own that has a compiler's flag with a GPU written into it.
Words places_of_flags(const GpuCompile& compile, const std::vector<Path>& inputs,
                      const Path& source_dir);

}  // namespace gpubuild::project
