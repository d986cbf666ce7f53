// What there is to say about each option of a preset.
#pragma once

#include "gpubuild/preset/preset.hpp"

namespace gpubuild::options {

struct HelpEntry {
  std::string letter;  // may be empty
  std::string name;
  std::string value_name;  // empty for a switch
  std::string text;
};

struct HelpGroup {
  std::string name;
  std::vector<HelpEntry> entries;
};

// The preset's options and then the core's.
std::vector<HelpGroup> help_groups(const preset::Preset& preset);

// A line for each option that has a brief text.
std::string brief_options(const preset::Preset& preset);

}  // namespace gpubuild::options
