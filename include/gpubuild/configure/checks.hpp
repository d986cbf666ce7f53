// The results of a project's check_...() calls. CMake keeps them in its cache by their names alone,
// so they are carried into the next configure only if no command of the project has changed.
// Otherwise the checks run, and all but their lightest compiles go through the cache.
#pragma once

#include "gpubuild/compiler/context.hpp"
#include "gpubuild/compiler/run.hpp"
#include "gpubuild/model/cmake/cache.hpp"

namespace gpubuild::configure {

// The lines of a CMakeCache.txt that holds only the checks' results.
Words check_results(const cmake::Cache& cache);

// While gpubuild runs CMake, this names the file with the cache for its checks, as a Context.
inline const std::string k_checks_variable = "GPUBUILD_CHECKS";

// The launcher for the compiles of try_compile. `folder` is the one for answers in the state
// folder.
std::optional<compiler::CompileResult> launch_check(const Path& folder, const Words& argv);

// The files outside the build directory that checks have included.
std::vector<Path> headers_read_by_checks(const Path& build_dir);

}  // namespace gpubuild::configure
