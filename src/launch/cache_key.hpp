// What changes an object although the cache would not see it.
#pragma once

#include "gpubuild/compile/command.hpp"

namespace gpubuild::launch {

// A fingerprint of the compiler, the tools behind it, the user's launchers, and the variables that
// the compiler reads.
std::string hidden_inputs_digest(const compile::Command& command, const Environment& environment);

}  // namespace gpubuild::launch
