// Finds the files that make up a project's preset and merges them.
#pragma once

#include "gpubuild/preset/preset.hpp"

namespace gpubuild::preset {

inline constexpr std::string_view k_project_file = "gpubuild.toml";

struct Selection {
  std::string preset;        // --preset: a name or a file
  std::string project_name;  // from project()
  Path source_dir;           // holds the project's file; empty to leave that out
  Path config_folder;        // holds the user's; empty to leave that out
  Words profiles;
};

// Throws a usage error with file and line.
Preset load_preset(const Selection& selection);

Words built_in_presets();

}  // namespace gpubuild::preset
