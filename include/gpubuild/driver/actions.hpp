// gpubuild's own work within a step, which would otherwise need a shell. An action is a name and
// its arguments. A dry run shows each as `gpubuild action NAME ARGUMENT...`.
#pragma once

#include "gpubuild/base/error.hpp"

namespace gpubuild::driver {

// Throws a usage error for wrong words, and another Error if it fails.
void perform(const Words& action, const Say& say);

}  // namespace gpubuild::driver
