// Keeps the records of a build directory's outputs true, around each run of CMake and of the build
// tool, and removes the outputs that would make the result differ from a fresh build's.
#pragma once

#include "gpubuild/base/error.hpp"
#include "gpubuild/builddir/generators.hpp"

namespace gpubuild::builddir {

// Takes in what was built unwatched: by a run that was killed, by plain Ninja, or before gpubuild
// came. Call before anything is removed.
void catch_up(const Path& build_dir, const Path& source_dir);

// After a configure. `remakes_all`: an input of every custom command has changed. Returns the
// graph.
cmake::BuildGraph survey_outputs(const Path& build_dir, const Path& source_dir,
                                 const std::vector<Path>& cmake_inputs, bool remakes_all);

void begin_build(const Path& build_dir, const Path& source_dir);
void end_build(const Path& build_dir, const Path& source_dir, const BuildEnd& end);

}  // namespace gpubuild::builddir
