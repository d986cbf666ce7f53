// What a project's source files suggest, where CMake's code model shows no GPU code. It is a hint,
// which a configure or the binaries must confirm.
#pragma once

#include "gpubuild/base/files.hpp"

namespace gpubuild::project {

// The first CUDA or HIP file of the project's own that its CMake files name, outside its tests and
// examples. Else empty.
Path first_gpu_source(const Path& source_dir);
bool launches_kernel(const Path& file);
// Whether any of the project's own files launches a kernel.
bool launches_kernels(const Path& source_dir);

}  // namespace gpubuild::project
