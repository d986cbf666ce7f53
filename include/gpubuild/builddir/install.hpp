// Has `cmake --install` go by content. By itself it copies a file whose time differs from its
// source's by a second, so it misses a quick edit, and gives a new time to what was only touched.
//
// 1. Before it runs, each installed file that is up to date gets its source's time, and each other
//    one a time long past. A file whose stamps are those of the last install is not read.
// 2. Afterwards, a file that has the bytes that it had gets its own time back. One that has others
//    gets the present time, so that whatever was built from it is built again.
//
// The times are written down first, so the next install restores them if this one is killed.
#pragma once

#include "gpubuild/base/error.hpp"
#include "gpubuild/base/files.hpp"

namespace gpubuild::builddir {

struct Destination {
  std::string destdir;
  std::string prefix;  // in place of the configured one
};

void begin_install(const Path& build_dir, const Destination& destination);
// For an install that has failed.
void restore_installed_times(const Path& build_dir);
// Also removes what the last install put inside `build_root` and this one did not.
void finish_install(const Path& build_dir, const Path& build_root, const Destination& destination,
                    const Say& say);

}  // namespace gpubuild::builddir
