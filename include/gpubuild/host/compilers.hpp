// What a compiler's output depends on, beside its command line and the sources.
#pragma once

#include "gpubuild/host/toolchain.hpp"

namespace gpubuild::host {

// The environment variables that change what the backend's compilers and linkers produce.
Words compiler_variables(Backend backend);
// Of those.
bool is_only_for_links(std::string_view variable);

// The compiler itself where the path is one of ccache's links, which never change; else the path.
Path behind_masquerade(const Path& compiler, const Environment& environment);

// The one that nvcc will use; empty if it is not installed.
Path host_compiler_of(const Toolchain& toolchain, const Environment& environment);

// The files that do the work behind hipcc or nvcc.
std::vector<Path> files_behind(const Toolchain& toolchain, const Environment& environment);

}  // namespace gpubuild::host
