// What a build has made that CMake's code model does not list.
#pragma once

#include <map>

#include "gpubuild/util/files.hpp"

namespace gpubuild::tree {

struct Products {
  std::vector<Path> libraries;  // of nested projects
  std::vector<Path> programs;
  std::map<Path, std::vector<Path>> kernels;  // files of device code alone, by their folder
};

// Looks through the build directory, but not into downloaded sources, virtual environments, scratch
// folders or the install prefix.
Products find_products(const Path& build_dir);

}  // namespace gpubuild::tree
