// The results of a project's check_...() calls. CMake keeps them in its cache by their names alone,
// so they are carried into the next configure only if no command of the project has changed.
// Otherwise the checks run, and launch/check.hpp answers for those that are the same.
#pragma once

#include "gpubuild/cmake/cache.hpp"

namespace gpubuild::tree {

// The lines of a cache that holds only them.
Words check_results(const cmake::Cache& cache);

// The headers of the sources that checks have included.
std::vector<Path> headers_read_by_checks(const Path& build_dir);

}  // namespace gpubuild::tree
