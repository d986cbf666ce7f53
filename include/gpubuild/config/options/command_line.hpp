// The command line: reads it against a preset's options, writes it out again, and describes those
// options for --help.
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
  // It is --no-NAME for an option with a value, and cancels the values before it.
  bool takes_back = false;
};

// The flags in the order typed. Throws a usage error that names the nearest valid option.
std::vector<Flag> parse_command_line(const Words& words, const preset::Preset& preset);

// Each option's value in its type: the last, or all of them for a list. An option that was taken
// back is absent, or off if it can stand alone as --package can. Throws a usage error that names
// the nearest valid value.
preset::GivenOptions given_options(const std::vector<Flag>& flags, const preset::Preset& preset);

// The same command line with each option spelled out as one word, without the options of these
// keys.
Words canonical_words(const std::vector<Flag>& flags, const preset::Preset& preset,
                      const std::vector<preset::Key>& left_out);

// Removes the canonical words that hold a secret, and returns them as they may be shown.
Words take_out_secrets(Words& words);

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

// The same groups as the text of --help.
std::string describe_options(const preset::Preset& preset, int width);

// The text of -h: a line for each option that has a brief text.
std::string brief_options(const preset::Preset& preset);

}  // namespace gpubuild::options
