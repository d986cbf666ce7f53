// A configure preset of the project's CMakePresets.json or CMakeUserPresets.json.
#pragma once

#include "gpubuild/cmake/arguments.hpp"

namespace gpubuild::cmake {

// With what it inherits, and its macros expanded.
struct ConfigurePreset {
  std::string generator;
  std::string binary_dir;
  std::vector<Definition> variables;  // its toolchain file and install folder among them
  Environment environment;
};

// Throws a usage error.
ConfigurePreset read_configure_preset(const Path& source_dir, const std::string& name,
                                      const Environment& environment);

}  // namespace gpubuild::cmake
