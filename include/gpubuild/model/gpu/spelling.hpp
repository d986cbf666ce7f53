// Lists of targets as others spell them: in projects' variables and in compilers' flags.
#pragma once

#include "gpubuild/model/gpu/target.hpp"

namespace gpubuild::gpu {

// The targets, written as `example` is: "75;80", "7.5 8.0+PTX", "sm_75,sm_80", "75-real",
// "-gencode=arch=compute_75,code=sm_75", "gfx90a,gfx942". A spelling that cannot tell machine code
// from PTX names each processor once. AMD's features are left out if the example ends in a colon.
std::string spelled_like(const Targets& targets, std::string_view example);

// Whether the text is nothing but this vendor's processors, in a spelling that spelled_like knows.
bool is_target_list(std::string_view text, Vendor vendor);

// The targets that a compiler's flags name.
struct FlagTargets {
  Targets targets;
  // A word that leaves the list to the compiler ("native"), or that no compiler takes
  // ("sm_80-real").
  std::string word;

  bool empty() const { return targets.empty() && word.empty(); }
};

// Reads the flags of nvcc, clang, hipcc or nvc++.
FlagTargets targets_in_flags(const Words& flags);

}  // namespace gpubuild::gpu
