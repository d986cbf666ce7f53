// One preset file as it was written: its syntax is checked, its names are not.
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

  // A top-level string, or nothing.
  std::string text(std::string_view key) const;
};

// Throws a usage error with file and line.
PresetFile parse_preset_file(std::string_view text, const std::string& label);

// Adds one file's [options] to those of the files before it.

// The first table declares the core's options. In a later one, an entry changes the preset's option
// of that name, or adds to the core's if it has neither `help` nor `type`; otherwise it is a new
// option, which takes its names and letter from any earlier owner. New options go into `group`
// unless they name their own.
void declare_options(const TomlNode& table, const std::string& group, std::vector<Option>& options);

// Takes from the core's yielding options the names that the finished preset uses without declaring
// them: as an abbreviation, or to turn off a switch of its own.
void yield_core_names(Preset& preset);

}  // namespace gpubuild::preset
