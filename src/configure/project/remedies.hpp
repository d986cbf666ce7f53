// Reads the result of a configure, for fit.cpp: what to try next, and what to object to. Only
// configuring again shows whether a remedy helps.
#pragma once

#include "gpubuild/configure/project/result.hpp"
#include "gpubuild/model/cmake/project.hpp"

namespace gpubuild::project {

using Adjustments = std::vector<Adjustment>;

bool failed_for_targets(const ConfigureResult& result);
// Whether C++ files that were left to the host's compiler have turned out to be HIP, or to need
// clang.
bool needs_hip_cxx(const ConfigureResult& result);
// Whether CMake failed after it had found HIP, with the host's compiler for C++. Projects test
// HIP's flags on that compiler, and the error that follows may be about anything.
bool may_have_failed_for_cxx(const ConfigureResult& result);
// Whether the HIP compiler has been given plain C++ files by a project that can compile its kernels
// in CMake's HIP language instead.
bool may_keep_to_hip_language(const ConfigureResult& result);
// Whether the HIP compiler has been given C++ files none of which is GPU code.
bool is_only_host_code(const ConfigureResult& result);

// Remedies. These need a GPU backend.

// The project's switch for this backend, if CMake seems to have failed for want of it.
std::optional<Adjustment> demanded_switch(const ConfigureResult& result);
// The project's list, as far as a failed configure shows it.
gpu::Targets named_list(const ConfigureResult& result);
// The variables that the project lets a user set, though it makes no cache entries for them.
Words undeclared_variables(const ConfigureResult& result);
// The ways to hand the project its targets that have not been tried, the likeliest first.
std::vector<Adjustments> list_candidates(const ConfigureResult& result, const Findings& findings);

// For a run that names no list: whether the project has a default one.
bool shows_own_list(const ConfigureResult& result);
// Whether the project has no default list and ignores the standard variables, as FindCUDA does.
bool leaves_list_to_compiler(const ConfigureResult& result);

// Objections to what the project would build. All but refused_list need a GPU backend.

// The objection to a project that seems to have code for the backend and compiles none. `conflict`
// says who has turned its switch off, and `sites` are the lines that lead to such code.
std::optional<Error> unreached_gpu_code(const ConfigureResult& result, const std::string& conflict,
                                        const std::vector<cmake::LanguageSite>& sites);
// A weaker objection: the project has a switch for the other vendor alone, or GPU sources that
// nothing compiles.
std::optional<Error> sign_of_unbuilt_code(const ConfigureResult& result);
// Whether hipcc or a custom command may still compile kernels that CMake does not show.
bool may_make_unseen_code(const ConfigureResult& result);

// A note, where the project keeps to a list of its own that serves the requested GPUs; else empty.
std::string other_list_that_runs(const ConfigureResult& result);
std::optional<Error> wrong_targets(const ConfigureResult& result);
std::optional<Error> unbuildable_target(const ConfigureResult& result);
// As unbuildable_target, where CMake's check of the compiler has failed on the target, so that only
// the project's CMake files show it.
std::optional<Error> refused_list(const ConfigureResult& result);

// Warnings, where too few files have a list of their own for wrong_targets.
Words pinned_files(const ConfigureResult& result);

}  // namespace gpubuild::project
