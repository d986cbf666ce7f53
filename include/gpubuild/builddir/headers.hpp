// Headers that CMake writes while it configures. It never removes one that the project has stopped
// writing, and that one then hides another of the same name. So they are set aside before it runs.
// Those that it writes again with the same text get their old time back, and the others stay away.
#pragma once

#include "gpubuild/base/files.hpp"

namespace gpubuild::builddir {

void set_headers_aside(const Path& build_dir);
// Whether one of them has not been written again.
bool lacks_a_header(const Path& build_dir);
// Call after CMake has succeeded, with the files that it read.
void settle_headers(const Path& build_dir, const Path& source_dir, const std::vector<Path>& inputs);

}  // namespace gpubuild::builddir
