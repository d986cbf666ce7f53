// ccache's base_dir asks for portable paths. Those change the objects, so it is read once for a
// build, into the settings, where the build directory sees it change.
#pragma once

#include "gpubuild/config/settings/settings.hpp"
#include "gpubuild/model/host/host.hpp"

namespace gpubuild::settings {

// Whether a compiler's prefix map can name the folder.
bool can_be_mapped(std::string_view folder);

// Whether the build uses ccache, its base_dir covers the sources, and the folders can be mapped.
bool base_dir_covers_checkout(const Settings& settings, host::Host& host);

}  // namespace gpubuild::settings
