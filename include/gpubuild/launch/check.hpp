// Stands before the compiles and links of CMake's try_compile, and answers for those that have
// succeeded before. A check is known by what it runs and reads, not by its name, so an edited one
// is never answered from before.
//
// 1. The key is the command without CMake's random names, the compiler, the variables that
//    compilers read, and the files and libraries that the command names.
// 2. A compile is run with a depfile, and its answer holds while those headers are the same.
// 3. Only a success is kept: what a failure lacked may have been installed since.
//
// Whatever is not understood is simply run.
#pragma once

#include "gpubuild/util/files.hpp"
#include "gpubuild/util/text.hpp"

namespace gpubuild::launch {

// In the store: the files of the sources that checks have read, one on each line.
inline constexpr std::string_view k_checked_headers = "read";

// `store` is a folder in a build's state folder. Returns the command's exit status.
int launch_check(const Path& store, const Words& argv);

}  // namespace gpubuild::launch
