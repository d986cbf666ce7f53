// One preset file as it was written: its syntax is checked, its names are not.
#pragma once

#include "gpubuild/preset/preset.hpp"
#include "gpubuild/util/toml.hpp"

namespace gpubuild::preset {

struct PresetFile {
  std::string label;  // for messages
  TomlNode root;
  Layer layer;
  std::vector<Layer> profiles;
  std::vector<Layer> members;  // of a workspace, by name

  // A top-level string, or nothing.
  std::string text(std::string_view key) const;
};

// Throws a usage error with file and line.
PresetFile parse_preset_file(std::string_view text, const std::string& label);

}  // namespace gpubuild::preset
