// --audit-cache: compares a cached or split compile's object with that of the plain command.
#pragma once

#include "gpubuild/compiler/run.hpp"

namespace gpubuild::compiler {

// Audits the object that is at the command's output. If the two agree, it stays there. Otherwise
// the result is a failure that names the difference, and both objects are left in `folder`.
CompileResult audit(const Flags& flags, const Path& folder,
                    const std::function<CompileResult()>& compile_plainly);

}  // namespace gpubuild::compiler
