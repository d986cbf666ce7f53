// What a build directory's install scripts copy, read without running them.
#pragma once

#include <map>

#include "gpubuild/base/files.hpp"

namespace gpubuild::cmake {

struct InstallRules {
  // By destination, without DESTDIR. Conditions and filters are ignored, so there may be too many;
  // where rules disagree, the source is empty. What an install(CODE) copies is missing.
  std::map<Path, Path> sources;
  std::string digest;  // of the scripts
};

InstallRules read_install_rules(const Path& build_dir);

}  // namespace gpubuild::cmake
