// Whether the code that a file holds is the code that was wanted.
#pragma once

#include "gpubuild/gpu/target.hpp"

namespace gpubuild::gpu {

// Those of `wanted` that nothing in `held` stands in for. sm_90a stands in for sm_90, a generic
// target for its members, and gfx90a for gfx90a:xnack+.
Targets lacking(const Targets& wanted, const Targets& held);

// Those of `held` that are for none of the wanted processors. PTX or another variant beside wanted
// code is not among them.
Targets for_other_gpus(const Targets& wanted, const Targets& held);

// Whether that GPU can run any of the code, if need be once its driver has compiled the PTX.
bool can_run(const Target& gpu, const Targets& held);

// The inverse of target_names; a name that is no target is left out.
Targets parse_target_names(const Words& names);
// The same of cmake_names. Unlike parse_target_spec it does not load the table, which takes a
// while.
Targets parse_cmake_names(const Words& names);
// "sm_80 compute_80", in the order of the processors.
std::string describe_targets(const Targets& targets);

}  // namespace gpubuild::gpu
