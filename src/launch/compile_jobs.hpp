// A compile as jobs of the scheduler: one for the file, and if that is divided, one for each GPU
// and one for the host. The scheduler measures and stops a job by its process, so each GPU's part
// has a launcher of its own.
#pragma once

#include "gpubuild/launch/attempt.hpp"

namespace gpubuild::launch {

// Both return nothing if the job was cancelled. `words` are the launchers, the compiler and its
// arguments.
std::optional<Attempt> run_compile(const Words& words, const compile::Command& command,
                                   const Context& context);
std::optional<Attempt> run_part(const Path& folder, size_t index, const Words& words,
                                const Context& context);

}  // namespace gpubuild::launch
