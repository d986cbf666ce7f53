// Lets a configure preset of CMakePresets.json be the starting point.
#pragma once

#include "gpubuild/settings/invocation.hpp"

namespace gpubuild::settings {

// If --cmake-preset names one, puts it among the layers just before the project's file.
void add_cmake_preset(Invocation& invocation);

}  // namespace gpubuild::settings
