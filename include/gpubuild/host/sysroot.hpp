// Where the system's own files are read from.
#pragma once

#include "gpubuild/os/system.hpp"

namespace gpubuild::host {

// "/", or the folder that GPUBUILD_SYSROOT puts in its place. On Windows, where anyone may create
// C:/etc, it is a name that nothing is below.
inline Path sysroot(const Environment& environment) {
  const std::string folder = lookup(environment, "GPUBUILD_SYSROOT");
  if (!folder.empty()) return folder;
  return os::family() == "windows" ? os::null_device() : "/";
}

}  // namespace gpubuild::host
