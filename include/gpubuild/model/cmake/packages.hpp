// CMake's packages: the files that stand for them, and what a configure has looked for.
#pragma once

#include "gpubuild/model/cmake/cache.hpp"
#include "gpubuild/model/cmake/file_api.hpp"

namespace gpubuild::cmake {

// "zlib" for ZLIBConfig.cmake or zlib-config.cmake; empty for any other file.
std::string package_of(const Path& file);
// The package files in an installation's usual folders, which toolchains/stack.cmake searches too.
std::vector<Path> package_files(const Path& prefix);
// "z" for libz.so.1, libz.a or z.lib; empty for any other file.
std::string library_of(const Path& file);

struct Lookup {
  enum class Kind {
    package,
    library,
    subproject  // its sources are built as part of the project
  };
  Kind kind = Kind::package;
  std::string name;  // in lower case
  Path found;        // empty if nothing was, or if CMake does not tell
};

// After a failed configure the reply is empty, and the cache tells what it can.
std::vector<Lookup> lookups_of(const Cache& cache, const Reply& reply);

}  // namespace gpubuild::cmake
