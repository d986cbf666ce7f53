// One preset file as it was written, and the options that it declares. Parsing checks the syntax;
// the linker checks the names.
#pragma once

#include "gpubuild/base/toml.hpp"
#include "gpubuild/config/preset/preset.hpp"

namespace gpubuild::preset {

struct PresetFile {
  std::string label;  // for messages
  TomlNode root;
  Layer layer;
  std::vector<Layer> profiles;
  std::vector<Layer> members;  // of a workspace, by name

  // The string under this top-level key; empty if there is none.
  std::string text(std::string_view key) const;
};

// Throws a usage error with file and line.
PresetFile parse_preset_file(std::string_view text, const std::string& label);

// Adds one file's [options] to those of the files before it. The first table declares the core's.
// In a later table, an entry changes the preset's option of that name, or adds to one of the core's
// first options if it has neither `help` nor `type`. Any other entry is a new option, which takes
// its names and letter from any earlier owner, and goes into `group` unless it names its own.
void declare_options(const TomlNode& table, const std::string& group, std::vector<Option>& options);

// Takes from the core's later options the names that the finished preset uses without declaring
// them: as an abbreviation, or as the --no-NAME of an option of its own.
void give_up_later_names(Preset& preset);

}  // namespace gpubuild::preset
