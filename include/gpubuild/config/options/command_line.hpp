// The command line, read against a preset's options.
#pragma once

#include "gpubuild/config/preset/keys.hpp"
#include "gpubuild/config/preset/preset.hpp"
#include "gpubuild/config/preset/setting.hpp"

namespace gpubuild::options {

// One use of an option.
struct Flag {
  size_t option;      // its index in the preset
  std::string typed;  // "-a", "--arch"
  std::string value;  // "true" or "false" for a switch
};

// In the order typed. Throws a usage error that names the nearest valid option.
std::vector<Flag> parse_command_line(const Words& words, const preset::Preset& preset);

// Each option's value in its type: the last, or all of them for a list. Throws a usage error that
// names the nearest valid value.
preset::GivenOptions given_options(const std::vector<Flag>& flags, const preset::Preset& preset);

// The same command line with each option spelled out as one word, without the options of these
// keys.
Words canonical_words(const std::vector<Flag>& flags, const preset::Preset& preset,
                      const std::vector<preset::Key>& left_out);

// The preset's options and then the core's, in groups.
std::string describe_options(const preset::Preset& preset, int width);

// Removes those of such words that hold a secret, and returns them as they may be shown.
Words take_out_secrets(Words& words);

// What there is to say about each option of a preset.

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
