// Adds one file's [options] to those of the files before it.
#pragma once

#include "gpubuild/preset/preset.hpp"
#include "gpubuild/util/toml.hpp"

namespace gpubuild::preset {

// The first table declares the core's options. In a later one, an entry changes the preset's option
// of that name, or adds to the core's if it has neither `help` nor `type`; otherwise it is a new
// option, which takes its names and letter from any earlier owner. New options go into `group`
// unless they name their own.
void declare_options(const TomlNode& table, const std::string& group, std::vector<Option>& options);

// Takes from the core's yielding options the names that the finished preset uses without declaring
// them: as an abbreviation, or to turn off a switch of its own.
void yield_core_names(Preset& preset);

}  // namespace gpubuild::preset
