// Where the system's own files are read from.
#pragma once

#include "gpubuild/util/environment.hpp"
#include "gpubuild/util/files.hpp"

namespace gpubuild::host {

// "/", or the folder that GPUBUILD_SYSROOT puts in its place.
inline Path sysroot(const Environment& environment) {
  const std::string folder = lookup(environment, "GPUBUILD_SYSROOT");
  return folder.empty() ? "/" : folder;
}

}  // namespace gpubuild::host
