// Values that someone has put into the cache with cmake -D or ccmake. A configure starts without
// the cache, so that only the command line and the presets decide; what that loses is named.
#pragma once

#include "gpubuild/config/settings/settings.hpp"

namespace gpubuild::builddir {

// Call whenever gpubuild has run CMake, however that ended.
void note_cache_as_left(const Path& build_dir);
// Call before the cache is removed.
void note_values_set_by_hand(const Path& build_dir);
// Call after a configure. A warning, or nothing if no value was lost.
std::string take_lost_values(const settings::Configuration& configuration);

}  // namespace gpubuild::builddir
