// The command line, read against a preset's options.
#pragma once

#include "gpubuild/preset/keys.hpp"
#include "gpubuild/preset/setting.hpp"

namespace gpubuild::options {

// Throws a usage error that names the nearest valid option or value.
preset::GivenOptions parse_command_line(const Words& words, const preset::Preset& preset);

// The same command line with each option spelled out as one word, without the options of these
// keys.
Words canonical_words(const Words& words, const preset::Preset& preset,
                      const std::vector<preset::Key>& left_out);

// The preset's options and then the core's, in groups.
std::string describe_options(const preset::Preset& preset, int width);

}  // namespace gpubuild::options
