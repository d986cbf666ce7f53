// sccache makes its own keys, so it is handed the whole command, where it can be trusted.
#pragma once

#include "gpubuild/compiler/compile.hpp"

namespace gpubuild::compiler {

// `is_old` says that sccache is of a release that can be wrong for nvcc.
CompileResult compile_with_sccache(const Request& request, const Preparation& preparation,
                                   bool is_old, const RunConditions& conditions);

}  // namespace gpubuild::compiler
