// Respells a command line so that cxxopts can parse it. Presets keep the habits of the scripts that
// they replace, which cxxopts lacks: abbreviations, '-' for '_', --no-NAME, values attached to a
// letter, lists of several words, and values that may be left out.
#pragma once

#include "gpubuild/config/preset/preset.hpp"

namespace gpubuild::options {

struct NormalWords {
  Words words;  // "--NAME" or "--NAME=false" for a switch; else "--NAME" and then the value
  Words typed;  // for each option in turn, as the user wrote it: "-a", "--arch"
};

// Of the option at this index. Its own would not do, since a later file can take a name over.
std::string normal_name(size_t option);

// Throws a usage error for a word that has no such form.
NormalWords normalise(const Words& words, const preset::Preset& preset);

}  // namespace gpubuild::options
