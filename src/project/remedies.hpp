// What one of CMake's answers suggests trying next. Only configuring again shows whether it helps.
#pragma once

#include "gpubuild/project/answer.hpp"

namespace gpubuild::project {

using Adjustments = std::vector<Adjustment>;

bool failed_for_targets(const Answer& answer);
// Whether C++ files that were left to the host's compiler have turned out to be HIP.
bool needs_hip_cxx(const Answer& answer);

// The rest needs a GPU backend.

// The project's switch for this backend, if CMake seems to have failed for want of it.
std::optional<Adjustment> demanded_switch(const Answer& answer);
// The project's list, as far as a failed configure shows it.
gpu::Targets named_list(const Answer& answer);
// The ways to hand the project its targets that have not been tried, the likeliest first.
std::vector<Adjustments> list_candidates(const Answer& answer, const Findings& findings);

// For a run that names no list: whether the project has a default one.
bool shows_own_list(const Answer& answer);
// Whether it has none, and does not read the standard variables either, as with a plain FindCUDA.
bool leaves_list_to_compiler(const Answer& answer);

}  // namespace gpubuild::project
