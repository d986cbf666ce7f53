// gpubuild deletes files in its build directory, so it only works in one that a build made.
#pragma once

#include "gpubuild/config/settings/settings.hpp"

namespace gpubuild::builddir {

// In the state folder. The files of toolchains/ know the first three: the marker is written when
// the launchers are in place, and the answers are those of compilers and checks.
inline constexpr std::string_view k_launchers_marker = "has-launchers";
inline constexpr std::string_view k_launcher_file = "launcher";
// It names the source and the build directory.
inline constexpr std::string_view k_roots_file = "place";
inline constexpr std::string_view k_answers_folder = "answers";
inline constexpr std::string_view k_lock_file = "lock";
inline constexpr std::string_view k_log_file = "build.log";
inline constexpr std::string_view k_test_log_file = "test.log";
inline constexpr std::string_view k_timeline_file = "timeline.json";

inline Path state_folder(const Path& build_dir) {
  return build_dir / os::k_state_folder;
}

// What the directory was last configured for, and as. Empty if it never was.
struct Owner {
  Path source_dir;
  Path build_dir;
};
Owner owner_of(const Path& build_dir);

// Throws a usage error unless the directory is missing, empty, a build directory of the same
// project, or a configure preset's with its toolchain file. Changes nothing.
void check_ownership(const Path& build_dir, const Path& source_dir,
                     const std::string& project_name);

}  // namespace gpubuild::builddir
