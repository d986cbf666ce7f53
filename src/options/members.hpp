// Finds the members of a stack, and loads their presets.
#pragma once

#include "gpubuild/options/invocation.hpp"
#include "gpubuild/preset/load.hpp"

namespace gpubuild::options {

// The workspace in this folder; else, if `looks_upwards`, the one that it is a member or a plain
// subfolder of.
std::optional<preset::Workspace> find_workspace(const Path& folder, bool looks_upwards);

// Both give `top` its preset and its members. `selection` is what the command line says, and
// `siblings` is --with.
void open_workspace(const preset::Workspace& workspace, preset::Selection selection,
                    const std::vector<Path>& siblings, Invocation& top);
void open_project(preset::Selection selection, const std::vector<Path>& siblings, Invocation& top);

}  // namespace gpubuild::options
