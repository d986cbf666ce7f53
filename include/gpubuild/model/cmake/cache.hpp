// CMakeCache.txt. Unlike the file API's reply, it is also written when a configure fails.
#pragma once

#include "gpubuild/base/environment.hpp"
#include "gpubuild/base/files.hpp"
#include "gpubuild/base/shell_words.hpp"

namespace gpubuild::cmake {

// CMake's command line, as users write it.

struct Definition {
  std::string name;
  std::string type;  // may be empty
  std::string value;

  // "-DNAME:TYPE=value"
  std::string argument() const;
};

// "NAME=value" or "NAME:TYPE=value", or nothing.
std::optional<Definition> parse_definition(std::string_view text);

// Whether the variable has a secret, and its value can be left out of the cache.
bool holds_secret(const Definition& variable);

// One --cmake-arg as CMake's arguments. It is split, by shell quoting rules, only before a further
// CMake option, and an option is joined to its value: "-G Ninja -D A=1 2" is -GNinja and "-DA=1 2".
Words split_arguments(std::string_view text, Quoting quoting);

// With the files of -C and --toolchain made absolute, where they are in the working directory.
Words with_absolute_files(Words arguments);

// If the definition names a compiler or a toolkit, sets the environment variable that does the
// same. ROCM_PATH goes to `rocm_path` instead: in the environment it would change what clang does
// when it is probed, but not in the build.
void export_toolchain(const Definition& definition, Environment& environment,
                      std::string& rocm_path);

// Where CMake installs a file of that absolute name if DESTDIR has this value, which may be empty.
std::string staged(const std::string& destdir, const std::string& name);

struct CacheEntry : Definition {
  std::string help;
  Words choices;  // its STRINGS property

  // False for a -D that the project never declared, and for what CMake keeps for itself.
  bool is_setting() const { return type == "BOOL" || type == "STRING"; }
  // Whether it is the NAME_DIR that find_package writes, even for a package that it did not find.
  bool is_package_folder() const { return has_text(help, "containing a CMake configuration file"); }
};

using Cache = std::vector<CacheEntry>;

// Both are empty for a directory that has no cache. read_cache has only the values, by name.
Cache read_cache_entries(const Path& build_dir);
TextMap read_cache(const Path& build_dir);

// Whether CMake's if(VARIABLE) is true for a variable of this value.
bool is_true(std::string_view value);

// The packages that find_package found by their own files: each one's folder, by its name.
TextMap found_packages(const Cache& cache);

// The staged prefix of a configured build directory, which only CMake knows for certain.
Path install_destination(const Path& build_dir, const std::string& destdir);

}  // namespace gpubuild::cmake
