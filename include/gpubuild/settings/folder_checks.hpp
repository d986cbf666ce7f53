// What may be wrong with the folders that the settings name. Both `doctor` and a build ask.
#pragma once

#include "gpubuild/util/error.hpp"
#include "gpubuild/util/files.hpp"

namespace gpubuild::settings {

std::optional<Error> unwritable_destination(const Path& install_dir);
// Submodules that were never checked out. Some projects build without them.
std::optional<Error> empty_submodules(const Path& source_dir);

}  // namespace gpubuild::settings
