// Why a configured project would not build what was asked for. All but refused_list need a GPU
// backend.
#pragma once

#include "gpubuild/cmake/project.hpp"
#include "gpubuild/project/answer.hpp"

namespace gpubuild::project {

// For a project that compiles no code for the backend: nothing unless it seems to have some.
// `conflict` says who has turned its switch off, and `sites` are where it would enable the
// language.
std::optional<Error> unreached_gpu_code(const Answer& answer, const std::string& conflict,
                                        const std::vector<cmake::LanguageSite>& sites);
// A warning for such a project, if its switches are all for the other vendor; else empty. It is no
// objection, since hipcc or a custom command may still compile kernels that CMake does not show.
std::string only_other_vendors_switch(const Answer& answer);

std::optional<Error> wrong_targets(const Answer& answer);
std::optional<Error> unbuildable_target(const Answer& answer);
// The same where CMake's own check of the compiler has failed on it, so that there is only the
// text.
std::optional<Error> refused_list(const Answer& answer);

// Warnings, where too few files have a list of their own for wrong_targets.
Words pinned_files(const Answer& answer);

}  // namespace gpubuild::project
