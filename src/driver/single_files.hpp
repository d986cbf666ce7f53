// What --file asks of the build tool.
#pragma once

#include "gpubuild/base/files.hpp"
#include "gpubuild/base/text.hpp"

namespace gpubuild::driver {

// The arguments for each run of the tool that it takes to compile these sources and no others, for
// every target that has them. Throws a failure if the configured project does not compile one.
std::vector<Words> runs_to_compile(const Path& build_dir, const std::vector<Path>& sources);

}  // namespace gpubuild::driver
