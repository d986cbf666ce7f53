// What CMake and the build have to be told of the toolchain. Nothing is set that it works without.
#pragma once

#include "gpubuild/config/settings/choosers.hpp"

namespace gpubuild::settings {

// Unless the preset or the user has set it, or the value is empty.
void offer(Variables& variables, const std::string& name, const Path& value,
           const std::string& origin);
void add_toolchain(const Scope& scope, host::Host& host, KnownProject& project, const Build& build,
                   Configuration& configuration);

}  // namespace gpubuild::settings
