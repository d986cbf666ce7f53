// Brings the many ways to type an option into one form, which cxxopts cannot do: abbreviations,
// '-' for '_', attached values with punctuation, and a missing value before the next flag.
#pragma once

#include "gpubuild/preset/preset.hpp"

namespace gpubuild::options {

struct Flag {
  const preset::Option* option;
  std::string typed;  // "-a", "--arch"
  std::string value;  // "true" or "false" for a switch
};

// Throws a usage error.
std::vector<Flag> read_flags(const Words& words, const preset::Preset& preset);

}  // namespace gpubuild::options
