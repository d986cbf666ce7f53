// Removes a kind of output from a build directory, and from the builds that are nested in it.
#pragma once

#include "gpubuild/base/environment.hpp"
#include "gpubuild/builddir/prepare.hpp"
#include "gpubuild/builddir/remover.hpp"

namespace gpubuild::builddir {

// The CMake build directories that this one's project has made below itself.
std::vector<Path> nested_builds(const Path& build_dir);

// What the reset takes away beside the top directory's cache.
void discard_for(Reset reset, Remover& remover);
// All that the build tool made, but for downloads.
void discard_built(Remover& remover);
void discard_objects(Remover& remover);

// Has nested projects whose cache passes the test configured again.
void forget_nested_caches(Remover& remover, const std::function<bool(const TextMap&)>& passes);

}  // namespace gpubuild::builddir
