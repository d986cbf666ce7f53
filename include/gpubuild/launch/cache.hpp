// Compiles through ccache or sccache, set up so that a hit is what the compiler would have made.
// docs/cache.md says what goes wrong otherwise.
#pragma once

#include "gpubuild/launch/attempt.hpp"

namespace gpubuild::launch {

// ccache's prefix command can have no arguments, so the name of the context says that it is one.
inline constexpr std::string_view k_miss_extension = ".miss";

// The cache that the user chained, else the build's; empty for none.
std::string chosen_cache(const compile::Command& command, const Context& context);
// Whether the cache can be asked for this compile without running it.
bool can_look_up(const compile::Command& command, const Context& context);

// Uses the chosen cache, unless there is none, or it cannot be trusted or is broken.
Attempt attempt_compile(const compile::Command& command, const Context& context,
                        const Conditions& conditions);

// Between ccache and the compiler: ccache must see the repaired depfile, since it decides from that
// what a hit depends on.
os::Exit compile_on_miss(const Context& context, Environment environment);

}  // namespace gpubuild::launch
