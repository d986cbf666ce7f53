// What a build has made that CMake's code model does not list.
#pragma once

#include <map>

#include "gpubuild/base/files.hpp"

namespace gpubuild::builddir {

struct Products {
  std::vector<Path> libraries;  // of nested projects
  std::vector<Path> programs;
  std::map<Path, std::vector<Path>> kernels;  // files of device code alone, by their folder
};

// Downloaded sources, a virtual environment or a scratch folder.
bool holds_no_product(const Path& folder);

// Looks through the build directory, but not into such folders or the install prefix.
Products find_products(const Path& build_dir);

}  // namespace gpubuild::builddir
