// Whose a build directory is, and the names of what gpubuild keeps in it.
#pragma once

#include "gpubuild/base/os/system.hpp"

namespace gpubuild::builddir {

inline Path state_folder(const Path& build_dir) {
  return build_dir / os::k_state_folder;
}

// In the state folder. The files of toolchains/ know the first three.
inline constexpr std::string_view k_launchers_marker = "has-launchers";
inline constexpr std::string_view k_launcher_file = "launcher";
inline constexpr std::string_view k_answers_folder = "answers";
// This file names the source and the build directory, and marks the directory as gpubuild's.
inline constexpr std::string_view k_owner_file = "place";
// This marker exists while the build tool runs, so only a run that was killed leaves it.
inline constexpr std::string_view k_building_marker = "building";
inline constexpr std::string_view k_aside_folder = "aside";
inline constexpr std::string_view k_lock_file = "lock";
inline constexpr std::string_view k_log_file = "build.log";
inline constexpr std::string_view k_test_log_file = "test.log";
inline constexpr std::string_view k_timeline_file = "timeline.json";
// The compiles of the last build that had any.
inline constexpr std::string_view k_compiles_file = "compiles.jsonl";

// The source and build paths that the directory was last configured with. Empty if it never was.
struct Owner {
  Path source_dir;
  Path build_dir;
};

Owner owner_of(const Path& build_dir);
// Writes the owner file. The directory must have passed check_ownership.
void claim(const Path& build_dir, const Path& source_dir);

// Throws a usage error unless the directory is missing, empty, a build directory of the same
// project, or a configure preset's with its toolchain file. Changes nothing.
void check_ownership(const Path& build_dir, const Path& source_dir,
                     const std::string& project_name);

// The name by which the directory's commands call gpubuild. Where it can be, that is a link in the
// state folder, so that they stay the same when the binary moves.
Path launcher_of(const Path& build_dir);

}  // namespace gpubuild::builddir
