// CMakeCache.txt. Unlike the file API's reply, it is also written when a configure fails.
#pragma once

#include "gpubuild/cmake/arguments.hpp"

namespace gpubuild::cmake {

struct CacheEntry : Definition {
  std::string help;
  Words choices;  // its STRINGS property

  // False for a -D that the project never declared, and for what CMake keeps for itself.
  bool is_setting() const { return type == "BOOL" || type == "STRING"; }
  // As find_package leaves it, also for a package that it did not find.
  bool is_package_folder() const { return has_text(help, "containing a CMake configuration file"); }
};

using Cache = std::vector<CacheEntry>;

// Both are empty for a directory that has no cache. The second has the values by name.
Cache read_cache_entries(const Path& build_dir);
TextMap read_cache(const Path& build_dir);

// As if() takes a variable of this value.
bool is_true(std::string_view value);

// The packages that find_package found by their own files: each one's folder, by its name.
TextMap found_packages(const Cache& cache);

// The staged prefix of a configured build directory, which only CMake knows for certain.
Path install_destination(const Path& build_dir, const std::string& destdir);

}  // namespace gpubuild::cmake
