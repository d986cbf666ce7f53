// What is asked of a project, and what CMake answers.
#pragma once

#include "gpubuild/cmake/cache.hpp"
#include "gpubuild/host/toolchain.hpp"
#include "gpubuild/project/findings.hpp"
#include "gpubuild/project/target_check.hpp"

namespace gpubuild::project {

// What a run wants of the project, and what it assumes.
struct Goal {
  std::string project;
  Path source_dir;
  Wishes wishes;
  host::Toolchain toolchain;
  TextMap fixed;             // by CMake variable: the flag or the file line that sets it
  bool may_respell = false;  // CMake's own list of CUDA architectures, which a built-in preset sets

  bool gpu_is_only_default = false;  // a file asks for it, so a variable may turn it off
  bool backend_is_guess = false;     // the CPU, because the text shows no sign of a GPU
  bool cxx_is_guess = false;         // under HIP, the host's compiler, which nobody has named
  bool cxx_may_be_hosts = false;  // it is the HIP compiler, though the project has the HIP language
  bool list_is_open = false;      // nobody gave one, so the project's own holds if it has one
  bool has_own_list = false;
  gpu::Targets fallback;  // of an open list: for a project without one of its own
  bool targets_are_native = false;
  // The host's lack of a GPU or a toolchain, which matters only if the project has GPU code.
  std::optional<Error> host_problem;
};

// What one run of CMake showed.
struct Answer {
  Goal goal;  // as the findings that it ran with make it
  std::optional<Error> failure;
  cmake::Cache cache;  // also after a failure
  cmake::Reply reply;
  GpuCompiles compiles;
  size_t tests = 0;

  bool has_gpu_backend() const { return goal.toolchain.backend != host::Backend::cpu; }
  // These three need a GPU backend.
  gpu::Vendor vendor() const { return host::vendor_of(goal.toolchain.backend); }
  GpuCompiles own_compiles() const { return compiles_for(compiles, vendor()); }
  TargetCheck check() const {
    return check_targets(own_compiles(), goal.wishes.targets, goal.targets_are_native);
  }

  size_t source_count() const;
  // Only the compiler that gpubuild has asked can be spoken for.
  bool uses_known_compiler() const;
  // Whether CMake failed, with a message that has one of these words, given in lower case.
  bool failure_mentions(const Words& words) const;
};

// "CUDA" or "HIP".
std::string language_of(gpu::Vendor vendor);

}  // namespace gpubuild::project
