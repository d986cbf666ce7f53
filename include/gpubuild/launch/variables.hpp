// The environment variables through which a build talks to its launchers. They are not on the
// command lines, so changing -j or --cache recompiles nothing.
#pragma once

#include <string>

namespace gpubuild::launch {

// The ccache or sccache to use.
inline const std::string k_cache_variable = "GPUBUILD_CACHE";
// Set if that sccache is too old to be trusted with nvcc.
inline const std::string k_old_cache_variable = "GPUBUILD_CACHE_IS_OLD";
// A file whose two lines are the source and the build directory.
inline const std::string k_place_variable = "GPUBUILD_PLACE";
// The file of the build's Tally.
inline const std::string k_tally_variable = "GPUBUILD_CACHE_TALLY";
// ccache's own. After the first failure the build's other compiles leave it out.
inline const std::string k_remote_variable = "CCACHE_REMOTE_STORAGE";
// A folder in which a compile that misses the cache is written down, and fails, instead of running.
inline const std::string k_defer_variable = "GPUBUILD_DEFER";
// "--threads=" or "-parallel-jobs=", if the GPU compiler can work on several targets at once.
inline const std::string k_parallel_flag_variable = "GPUBUILD_PARALLEL_FLAG";

}  // namespace gpubuild::launch
