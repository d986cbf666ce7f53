// What --file asks of the build tool.
#pragma once

#include "gpubuild/base/error.hpp"
#include "gpubuild/base/files.hpp"
#include "gpubuild/base/text.hpp"

namespace gpubuild::driver {

// The arguments for each of several runs of the build tool.
using ToolRuns = std::vector<Words>;

// Has `build` compile these sources and no others, for every target that has them. For a file that
// is not compiled itself, it compiles the sources that are generated from it, or one that includes
// it, and tells which. Throws a failure if there is none.
void compile_alone(const Path& build_dir, const std::vector<Path>& files,
                   const std::function<void(const ToolRuns&)>& build,
                   const std::function<void(const Notice&)>& tell);

}  // namespace gpubuild::driver
