// Removes what a build tree no longer needs.
#pragma once

#include "gpubuild/util/files.hpp"
#include "gpubuild/util/notices.hpp"
#include "gpubuild/util/text.hpp"

namespace gpubuild::tree {

// What an earlier run installed inside the build tree, and the last one did not. Nothing else.
void prune_installed(const Path& build_dir, const Path& build_root, const std::string& destdir,
                     const Say& say);

// The objects, and whatever has a name that fits one of the patterns.
void remove_intermediates(const Path& build_dir, const Words& patterns, const Say& say);

}  // namespace gpubuild::tree
