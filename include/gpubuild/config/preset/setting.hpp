// A value and where it came from.
#pragma once

#include <map>

#include "gpubuild/config/preset/preset.hpp"

namespace gpubuild::preset {

struct Origin {
  Strength strength = Strength::built_in;
  std::string text;           // "-a", "gpubuild.toml:7", "rocminfo"; empty if nothing set the value
  bool from_project = false;  // one of the project's files had a say in it
  Source source = Source::other;
  std::string cause;  // the flag, variable or probe that an assignment goes back to, if any
};

struct Setting {
  Value value;
  Origin origin;

  // Whether the user gave it for this run, on the command line or in the environment.
  bool is_given() const { return origin.strength >= Strength::environment; }
};

// What the command line gives, by option key.
using GivenOptions = std::map<std::string, Setting>;

}  // namespace gpubuild::preset
