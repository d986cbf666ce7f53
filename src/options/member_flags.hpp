// One command line for several presets. It is read once, against the options of all members
// together, and each member gets the flags that it has.
#pragma once

#include "gpubuild/options/invocation.hpp"

namespace gpubuild::options {

// Adds the members' options to the top's preset.
void merge_options(Invocation& top);
// Selects the members that the top's flags name, and gives each its own.
void share_flags(Invocation& top);

// Null if there is none; the second throws a usage error instead.
Invocation* find_member(Invocation& top, const std::string& name);
Invocation& named_member(Invocation& top, const std::string& name);

}  // namespace gpubuild::options
