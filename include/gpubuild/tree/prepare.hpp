// Readies a build directory for CMake, so that the result is that of a first run.
#pragma once

#include "gpubuild/util/files.hpp"

namespace gpubuild::tree {

// Each includes the one before.
enum class Reset {
  none,
  cache,    // forget every variable; keep the objects
  nested,   // also have nested projects configured again, for another list of architectures
  objects,  // remove what CMake and the build tool made; keep downloads and other files
  all       // empty the directory
};

std::string reset_name(Reset reset);
// Throws a usage error for another name.
Reset parse_reset(std::string_view name);

// Also writes the toolchain files. The directory must have passed check_ownership. If this is
// interrupted, the next run does it again.
void prepare(const Path& build_dir, const Path& source_dir, Reset reset);

}  // namespace gpubuild::tree
