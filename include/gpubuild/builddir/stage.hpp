// The stage: a project's installation inside its own build directory, which the other members of a
// stack are built against.
//
// 1. `cmake --install` fills it, by content, so a header that is the same keeps its time.
// 2. Libraries and programs become links to the build's own. Those find what they need through
//    their build RPATH, so they run, and no path of this machine has to be in what is shipped.
// 3. Package files that name the configured prefix are made to name the stage.
//
// A project with absolute destinations would escape a prefix. It is installed under DESTDIR, and
// its stage is a link into that.
#pragma once

#include "gpubuild/base/error.hpp"
#include "gpubuild/builddir/ownership.hpp"

namespace gpubuild::builddir {

inline Path stage_of(const Path& build_dir) {
  return state_folder(build_dir) / "stage";
}

bool is_stage_current(const Path& build_dir);
// `build_type` is for a generator that has several. Throws a failure.
void stage(const Path& build_dir, const std::string& cmake, const std::string& build_type,
           const Say& say);

}  // namespace gpubuild::builddir
