// CMake's command line and cache, as users write them.
#pragma once

#include "gpubuild/util/environment.hpp"
#include "gpubuild/util/files.hpp"
#include "gpubuild/util/shell_words.hpp"

namespace gpubuild::cmake {

struct Definition {
  std::string name;
  std::string type;  // may be empty
  std::string value;

  // "-DNAME:TYPE=value"
  std::string argument() const;
};

// "NAME=value" or "NAME:TYPE=value", or nothing.
std::optional<Definition> parse_definition(std::string_view text);

// One --cmake-arg as CMake's arguments. It is split, by shell quoting rules, only before a further
// CMake option, and an option is joined to its value: "-G Ninja -D A=1 2" is -GNinja and "-DA=1 2".
Words split_arguments(std::string_view text, Quoting quoting);

// Where CMake installs a file of that absolute name if DESTDIR has this value, which may be empty.
std::string staged(const std::string& destdir, const std::string& name);

// The entries of a build directory's CMakeCache.txt; none if it has no such file.
Environment read_cache(const Path& build_dir);
// The staged prefix of a configured build directory, which only CMake knows for certain.
Path install_destination(const Path& build_dir, const std::string& destdir);

}  // namespace gpubuild::cmake
