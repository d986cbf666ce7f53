// gpubuild deletes files in its build directory, so it only works in one that a build made.
#pragma once

#include "gpubuild/settings/settings.hpp"

namespace gpubuild::tree {

// In the state folder. toolchains/launchers.cmake writes the marker when it has done its work.
inline constexpr std::string_view k_launchers_marker = "has-launchers";
inline constexpr std::string_view k_timeline_file = "timeline.json";

inline Path state_folder(const Path& build_dir) {
  return build_dir / settings::k_state_folder;
}

// Throws a usage error unless the directory is missing, empty, gpubuild's, a CMake build directory
// of the same project, or a configure preset's with its toolchain file. Changes nothing.
void check_ownership(const Path& build_dir, const Path& source_dir,
                     const std::string& project_name);

}  // namespace gpubuild::tree
