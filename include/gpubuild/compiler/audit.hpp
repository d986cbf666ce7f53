// --audit-cache: compares what came from the cache, or from parts, with what the plain command
// makes.
#pragma once

#include "gpubuild/compiler/run.hpp"

namespace gpubuild::compiler {

// Call when the command's object is there. If the two agree, that object stays. Otherwise the
// result is a failure that names the difference, and both objects are in `folder`.
CompileResult audit(const Command& command, const Path& folder, const RunConditions& conditions);

}  // namespace gpubuild::compiler
