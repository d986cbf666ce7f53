// What --resources and --asm have found for the objects of --file.
#pragma once

#include "gpubuild/base/files.hpp"
#include "gpubuild/model/gpu/kernels.hpp"

namespace gpubuild::report {

struct ComparedKernel {
  gpu::Kernel now;
  std::optional<gpu::Kernel> before;

  // Nothing unless both have that figure.
  std::optional<int64_t> change(gpu::Figure figure) const;
  bool has_changed() const { return before && before->figures != now.figures; }
};

struct GpuKernels {
  std::string name;
  std::vector<ComparedKernel> kernels;  // those that spill first, and then the larger ones
  bool is_compared = false;             // so a kernel with nothing before it is new
  Words removed;
};

// Kernels are matched by name. If just one has gone and one has come with the same name but for its
// arguments, as when a tile's size has changed, those are matched too.
GpuKernels compare_kernels(const std::string& gpu, gpu::Kernels now,
                           std::optional<gpu::Kernels> before);

struct AssemblyFile {
  std::string name;  // of the GPU, or "compute_80"
  Path file;
};

struct FileReport {
  enum class Baseline { none, last_shown, own_object };

  Path source;
  Path object;
  std::string target;  // CMake's, if several compile the source
  Words flags;
  Baseline baseline = Baseline::none;
  std::vector<GpuKernels> gpus;
  std::vector<AssemblyFile> assembly;
  Words notes;
};

}  // namespace gpubuild::report
