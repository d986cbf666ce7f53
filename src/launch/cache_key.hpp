// What a cache does not see by itself.
#pragma once

#include "gpubuild/launch/compile_command.hpp"

namespace gpubuild::launch {

// Covers the compiler, the programs behind it and before it, and the variables that they read. It
// is the same on machines that have the same packages installed.
std::string hidden_inputs_digest(const CompileCommand& command, const Environment& environment);

}  // namespace gpubuild::launch
