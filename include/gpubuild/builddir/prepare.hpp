// Readies a build directory for CMake, so that the result is that of a first run.
#pragma once

#include "gpubuild/base/files.hpp"

namespace gpubuild::builddir {

// Each includes the one before.
enum class Reset {
  none,
  cache,     // forget every variable; keep the objects
  nested,    // also have nested projects configured again, for another list of architectures
  links,     // remove what was linked, and forget what the compilers answered to CMake
  compiles,  // remove all that a compiler may have had a part in; keep downloads
  objects,   // remove what CMake and the build tool made; keep other files
  all        // empty the directory
};

std::string reset_name(Reset reset);
// Throws a usage error for another name.
Reset parse_reset(std::string_view name);

// Also writes the toolchain files. The directory must have passed check_ownership. If this is
// interrupted, the next run does it again. Returns the outputs that it left because someone has
// changed them.
std::vector<Path> prepare(const Path& build_dir, const Path& source_dir, Reset reset);

// The name by which the directory's commands call gpubuild. Where it can be, that is a link in the
// state folder, so that they stay the same when the binary moves.
Path launcher_of(const Path& build_dir);

}  // namespace gpubuild::builddir
