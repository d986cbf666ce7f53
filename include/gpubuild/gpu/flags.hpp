// The targets that a compiler's flags name.
#pragma once

#include "gpubuild/gpu/target.hpp"

namespace gpubuild::gpu {

struct FlagTargets {
  Targets targets;
  std::string word;  // that leaves the list to the compiler: "native", "all-major"

  bool empty() const { return targets.empty() && word.empty(); }
};

// Of nvcc, clang, hipcc or nvc++.
FlagTargets targets_in_flags(const Words& flags);

}  // namespace gpubuild::gpu
