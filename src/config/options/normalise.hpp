// Respells a command line so that cxxopts can parse it. Presets keep the habits of the scripts that
// they replace, which cxxopts lacks: abbreviations, '-' for '_', --no-NAME, values attached to a
// letter, lists of several words, and values that may be left out.
#pragma once

#include "gpubuild/config/preset/preset.hpp"

namespace gpubuild::options {

struct NormalWords {
  struct Use {
    std::string typed;        // as the user wrote it: "-a", "--arch"
    bool takes_back = false;  // as Flag::takes_back
  };
  Words words;  // "--NAME" or "--NAME=false" for a switch; else "--NAME" and then the value
  std::vector<Use> uses;  // one for each "--NAME"
};

// The name by which cxxopts knows the option at this index. Two options can have the same name of
// their own, if one has taken it over from the other.
std::string normal_name(size_t option);

// Throws a usage error for a word that has no such form.
NormalWords normalise(const Words& words, const preset::Preset& preset);

}  // namespace gpubuild::options
