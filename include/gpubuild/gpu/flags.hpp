// The targets that a compiler's flags name.
#pragma once

#include "gpubuild/gpu/target.hpp"

namespace gpubuild::gpu {

struct FlagTargets {
  Targets targets;
  // That leaves the list to the compiler, as "native" does, or that no compiler takes:
  // "sm_80-real".
  std::string word;

  bool empty() const { return targets.empty() && word.empty(); }
};

// Of nvcc, clang, hipcc or nvc++.
FlagTargets targets_in_flags(const Words& flags);

}  // namespace gpubuild::gpu
