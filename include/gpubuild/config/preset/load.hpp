// Finds the files that make up a project's preset and merges them.
#pragma once

#include <functional>

#include "gpubuild/config/preset/preset.hpp"

namespace gpubuild::preset {

inline constexpr std::string_view k_project_file = "gpubuild.toml";

// Gives a preset file's text, or nothing if there is no such file. Tests supply their own.
using ReadText = std::function<std::optional<std::string>(const Path& file)>;
// Throws a usage error for a file that cannot be read, or is too large.
std::optional<std::string> read_preset_text(const Path& file);

struct Selection {
  std::string preset;        // --preset: a name or a file
  std::string project_name;  // from project()
  Path source_dir;           // holds the project's file; empty to leave that out
  Path config_folder;        // holds the user's; empty to leave that out
  Words profiles;
  ReadText read = read_preset_text;
  // The rest is for a stack, in which a profile or a name may be meant for another member.
  bool is_in_stack = false;
  Path workspace_file;
  std::string member;  // empty for the workspace itself, which has the core's options alone
  std::function<bool(const std::string& name)> is_another_members;
};

// The [workspace] and [member.NAME] tables of a file.
struct Workspace {
  struct Member {
    std::string name;
    Words needs;
    std::string preset;
    std::string place;
  };
  Path file;
  Words patterns;
  Words excluded;
  std::string place;  // of the patterns
  std::vector<Member> members;
};

// Nothing if the folder has no such file. Throws a usage error.
std::optional<Workspace> read_workspace(const Path& folder);

// Throws a usage error with file and line.
Preset load_preset(const Selection& selection);

// Throws a usage error unless the preset has a profile of this name.
void check_profile(const std::string& name, const Preset& preset);

Words built_in_presets();

}  // namespace gpubuild::preset
