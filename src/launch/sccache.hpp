// sccache makes its own keys, so it is handed the whole command, where it can be trusted.
#pragma once

#include "gpubuild/launch/attempt.hpp"

namespace gpubuild::launch {

// `folder` is for temporary files.
Attempt compile_with_sccache(const std::string& sccache, const compile::Command& command,
                             const Context& context, const Conditions& conditions,
                             const Path& folder);

}  // namespace gpubuild::launch
