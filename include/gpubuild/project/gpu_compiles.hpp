// The GPU code that a configured project will compile, read from CMake's code model.
#pragma once

#include "gpubuild/cmake/file_api.hpp"
#include "gpubuild/gpu/flags.hpp"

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
  std::string language;  // CMake's; empty for a custom command
};

using GpuCompiles = std::vector<GpuCompile>;

// Also finds the compiles of FindCUDA and FindHIP, but no other custom command and no nested
// project. `environment` is the build's.
GpuCompiles gpu_compiles(const cmake::Reply& reply, const Environment& environment);

// Those of one vendor.
GpuCompiles compiles_for(GpuCompiles compiles, gpu::Vendor vendor);
// All that any of them is compiled for.
gpu::Targets targets_of(const GpuCompiles& compiles);
// Whether any is more than C++ that hipcc happens to compile.
bool has_gpu_code(const GpuCompiles& compiles);

}  // namespace gpubuild::project
