// compile_commands.json, as editors need it.
#pragma once

#include "gpubuild/config/settings/settings.hpp"

namespace gpubuild::builddir {

// Spells out what hipcc adds by itself, or ROCm's clang knows, since clangd runs neither. Call
// after a configure.
void complete_compile_commands(const settings::Settings& settings);

// Editors look in a project's `build` folder, and not below that. So this links to the file from
// there, unless someone has a file of that name.
void link_compile_commands(const settings::Configuration& configuration);

}  // namespace gpubuild::builddir
