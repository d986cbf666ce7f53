// The result of configuring a project once.
#pragma once

#include "gpubuild/configure/project/target_check.hpp"
#include "gpubuild/model/cmake/cache.hpp"
#include "gpubuild/model/host/toolchain.hpp"
#include "gpubuild/model/project/findings.hpp"

namespace gpubuild::project {

struct ConfigureResult {
  Request request;  // as derived from the findings that CMake ran with
  std::optional<Error> failure;
  cmake::Cache cache;  // also after a failure
  cmake::Reply reply;
  GpuCompiles compiles;
  size_t tests = 0;

  bool has_gpu_backend() const { return request.toolchain.backend != host::Backend::cpu; }
  // These three need a GPU backend.
  gpu::Vendor vendor() const { return host::vendor_of(request.toolchain.backend); }
  GpuCompiles own_compiles() const { return compiles_for(compiles, vendor()); }
  TargetCheck check() const {
    return check_targets(own_compiles(), request.requested.targets, request.targets_are_native);
  }

  size_t source_count() const;
  // Whether CMake uses the compiler that gpubuild has inspected, whose targets alone are known.
  bool uses_known_compiler() const;
  // Whether CMake failed, with a message that has one of these words, given in lower case.
  bool failure_mentions(const Words& words) const;
};

// "CUDA" or "HIP".
std::string language_of(gpu::Vendor vendor);

}  // namespace gpubuild::project
