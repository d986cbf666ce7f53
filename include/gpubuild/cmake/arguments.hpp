// CMake's command line and cache, as users write them.
#pragma once

#include "gpubuild/util/environment.hpp"
#include "gpubuild/util/files.hpp"
#include "gpubuild/util/text.hpp"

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
Words split_arguments(std::string_view text);

// The entries of a build directory's CMakeCache.txt; none if it has no such file.
Environment read_cache(const Path& build_dir);

}  // namespace gpubuild::cmake
