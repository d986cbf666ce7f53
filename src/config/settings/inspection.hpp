// The presets' functions that look at files and programs.
#pragma once

#include "gpubuild/config/settings/choosers.hpp"

namespace gpubuild::settings {

// Evaluates one of those functions. Relative names start from `source_dir`. Unless `may_run` is
// set, a function that would run a program gives a warning instead.
preset::Value inspect_host(host::Host& host, const Path& source_dir, const std::string& function,
                           const Words& arguments, bool may_run, Diagnostics& diagnostics);

}  // namespace gpubuild::settings
