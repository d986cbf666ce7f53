// A target is one kind of device code. These functions name, select and compare lists of them.
#pragma once

#include "gpubuild/model/gpu/table.hpp"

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
// The names that CMake takes: AMD's as they are; "80", "90a-real" and "75-virtual" for NVIDIA.
Words cmake_names(const Targets& targets);

// Throws a usage error if no compiler would take the targets together.
void check_combination(const Targets& targets);

// Those of `targets` that the filter asks for, in the filter's order. Processors are compared, and
// a generic target answers for those that it runs on. The filter's features only choose among
// several variants of one processor.
Targets select_targets(const Targets& targets, const Targets& filter);

// Those of `wanted` that nothing in `held` stands in for. sm_90a stands in for sm_90, a generic
// target for its members, and gfx90a for gfx90a:xnack+.
Targets lacking(const Targets& wanted, const Targets& held);

// Those of `held` that are for none of the wanted processors. PTX or another variant beside wanted
// code is not among them.
Targets for_other_gpus(const Targets& wanted, const Targets& held);

// As `lacking`, but machine code also stands in for the later GPUs of its generation, and PTX for
// any later PTX.
Targets not_running(const Targets& wanted, const Targets& held);

// Whether that GPU can run any of the code, if need be once its driver has compiled the PTX.
bool can_run(const Target& gpu, const Targets& held);

// The inverse of target_names; a name that is no target is left out.
Targets parse_target_names(const Words& names);
// The inverse of cmake_names. Unlike parse_target_spec it does not load the table, which is slow.
Targets parse_cmake_names(const Words& names);
// "sm_80 compute_80", in the order of the processors.
std::string describe_targets(const Targets& targets);

}  // namespace gpubuild::gpu
