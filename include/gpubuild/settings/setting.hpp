// A value and where it came from.
#pragma once

#include <map>

#include "gpubuild/preset/preset.hpp"

namespace gpubuild::settings {

using preset::Strength;

struct Origin {
  Strength strength = Strength::built_in;
  std::string text;           // "-a", "gpubuild.toml:7", "rocminfo"; empty if nothing set the value
  bool from_project = false;  // one of the project's files had a say in it
  preset::Source source = preset::Source::other;
  std::string cause;  // the flag, variable or probe that an assignment goes back to, if any
};

struct Setting {
  preset::Value value;
  Origin origin;

  // By the user, for this run.
  bool is_given() const { return origin.strength >= Strength::environment; }
};

// By option key.
using GivenOptions = std::map<std::string, Setting>;

}  // namespace gpubuild::settings
