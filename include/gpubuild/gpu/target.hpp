// One kind of device code, and lists of them.
#pragma once

#include "gpubuild/gpu/table.hpp"

namespace gpubuild::gpu {

struct Target {
  Vendor vendor = Vendor::amd;
  std::string processor;  // "gfx90a", or "90"
  Words features;         // AMD: "sramecc+", "xnack-", sorted. NVIDIA: "a" or "f"
  bool ptx = false;       // PTX instead of machine code

  // "gfx90a:xnack-", "sm_90a", "compute_80".
  std::string name() const;
  bool operator==(const Target&) const = default;
};

using Targets = std::vector<Target>;

Words target_names(const Targets& targets);
// As CMake takes them: the names for AMD; "80", "90a-real" and "75-virtual" for NVIDIA.
Words cmake_names(const Targets& targets);

// Throws a usage error if no compiler would take the targets together.
void check_combination(const Targets& targets);

// Those of `targets` that the filter asks for, in the filter's order. Processors are compared, and
// a generic target answers for those that it runs on. The filter's features only choose among
// several variants of one processor.
Targets select_targets(const Targets& targets, const Targets& filter);

}  // namespace gpubuild::gpu
