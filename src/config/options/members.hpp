// Finds the members of a stack, and loads their presets.
#pragma once

#include "gpubuild/config/options/invocation.hpp"
#include "gpubuild/config/preset/load.hpp"

namespace gpubuild::options {

// The workspace in this folder; else, if `looks_upwards`, the one that it is a member or a plain
// subfolder of.
std::optional<preset::Workspace> find_workspace(const Path& folder, bool looks_upwards);

// Both give `top` its preset and its members. `selection` is what the command line says, and
// `siblings` is --with.
void open_workspace(const preset::Workspace& workspace, preset::Selection selection,
                    const std::vector<Path>& siblings, Invocation& top);
void open_project(preset::Selection selection, const std::vector<Path>& siblings, Invocation& top);

// One command line for several presets. It is read once, against the options of all members
// together, and each member gets the flags that it has.

// Adds the members' options to the top's preset.
void merge_options(Invocation& top);
// Selects the members that the top's flags name, and gives each its own.
void share_flags(Invocation& top);

// Null if there is none; the second throws a usage error instead.
Invocation* find_member(Invocation& top, const std::string& name);
Invocation& named_member(Invocation& top, const std::string& name);

}  // namespace gpubuild::options
