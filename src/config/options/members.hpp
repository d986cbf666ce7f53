// The members of a stack: finds them, loads their presets, and shares one command line among them.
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

// Adds the members' options to the top's preset, so that the command line can be read once. A
// letter has the meaning that the chosen members give it: those of `projects`, which is --project,
// or else the one in the working directory. Any other letter must mean the same to all members that
// have it.
void merge_options(Invocation& top, const Words& projects);
// Selects the members that the top's flags name, and gives each the flags that it has options for.
void share_flags(Invocation& top);

// The member of this name; null if there is none.
Invocation* find_member(Invocation& top, const std::string& name);
// The member of this name, or in a folder of this name. Throws a usage error if there is none.
Invocation& named_member(Invocation& top, const std::string& name);

}  // namespace gpubuild::options
