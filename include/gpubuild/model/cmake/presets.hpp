// A configure preset of the project's CMakePresets.json or CMakeUserPresets.json.
#pragma once

#include "gpubuild/model/cmake/cache.hpp"

namespace gpubuild::cmake {

// With what it inherits, and its macros expanded.
struct ConfigurePreset {
  std::string generator;
  Path binary_dir;                    // absolute, or empty
  std::vector<Definition> variables;  // its toolchain file and install folder among them
  Environment environment;
  Words arguments;  // CMake's options for its architecture, toolset, warnings and debugging
};

// Throws a usage error, also for a preset that is hidden or whose condition is false.
ConfigurePreset read_configure_preset(const Path& source_dir, const std::string& name,
                                      const Environment& environment);

// The configure preset's usable test presets, one of its own name first. Throws a usage error.
Words test_presets_of(const Path& source_dir, const std::string& configure_preset,
                      const Environment& environment);

// Whether that test preset gives CTest a resource file.
bool names_resource_file(const Path& source_dir, const std::string& test_preset,
                         const Environment& environment);

// Whether the folder is a preset's binaryDir and has that preset's toolchain file in it. Package
// managers write one there before the first configure. Never throws.
bool holds_toolchain_of_preset(const Path& folder, const Path& source_dir,
                               const Environment& environment);

}  // namespace gpubuild::cmake
