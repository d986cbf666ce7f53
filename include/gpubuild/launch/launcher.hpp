// `gpubuild launch`: stands before each command of a build.
//
//   launch [LAUNCHER...] COMPILER ARGS...   waits its turn, uses the cache, repairs the depfile
//   launch --link PROGRAM ARGS...           waits its turn
//   launch --turn [NAME]                    waits for the turn of the shell that started it
//
// Outside a build by gpubuild there are no turns, and a cache only if the command names one.
#pragma once

#include "gpubuild/util/text.hpp"

namespace gpubuild::launch {

// Whether ccache has started this process on a miss; all its arguments are then for launch.
bool is_called_by_cache();

// Returns the command's exit status, or dies of the signal that the command died of.
int launch(const Words& words);

}  // namespace gpubuild::launch
