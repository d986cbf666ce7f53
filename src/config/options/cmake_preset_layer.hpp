// Lets a configure preset of CMakePresets.json be the starting point.
#pragma once

#include "gpubuild/config/options/invocation.hpp"

namespace gpubuild::options {

// If --cmake-preset names one, puts it among the layers just before the project's file.
void add_cmake_preset(Invocation& invocation);

}  // namespace gpubuild::options
