// Editors look for compile_commands.json in a project's `build` folder, and not below that.
#pragma once

#include "gpubuild/settings/settings.hpp"

namespace gpubuild::tree {

// Links to this directory's file from the folder above, unless someone has a file there.
void link_compile_commands(const settings::Configuration& configuration);

}  // namespace gpubuild::tree
