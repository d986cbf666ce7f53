// Compiles through ccache or sccache, set up so that a hit is what the compiler would have made.
// docs/cache.md says what goes wrong otherwise.
#pragma once

#include "compile.hpp"

namespace gpubuild::launch {

// Set when ccache starts gpubuild on a miss. Its prefix command can have no arguments to say so.
inline const std::string k_marker_variable = "GPUBUILD_MISS_MARKER";

// The cache that the user chained, else the build's; empty for none.
std::string chosen_cache(const CompileCommand& command, const Environment& environment);

// Compiles without the cache where that cannot be trusted, or is broken.
Attempt compile_with_cache(const std::string& cache, const CompileCommand& command,
                           const Conditions& conditions);

// Between ccache and the compiler: ccache must see the repaired depfile, since it decides from that
// what a hit depends on. `words` are the compiler and its arguments.
os::Exit compile_on_miss(const Words& words, Environment environment);

}  // namespace gpubuild::launch
