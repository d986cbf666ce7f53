// Removes what builds have made, where the user asks for that.
#pragma once

#include "gpubuild/base/error.hpp"
#include "gpubuild/builddir/remover.hpp"

namespace gpubuild::builddir {

// All but the configuration, downloads, packages and what was installed.
void clean(const Path& source_dir, Remover& remover);

// The objects, and whatever has a name that fits one of the patterns.
void remove_intermediates(const Path& build_dir, const Words& patterns, const Say& say);

// For outputs that a remover has spared.
std::string describe_spared(const std::vector<Path>& files, const Path& build_dir);

}  // namespace gpubuild::builddir
