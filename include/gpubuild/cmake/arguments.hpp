// CMake's command line, as users write it.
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

// With the files of -C and --toolchain made absolute, where they are in the working directory.
Words with_absolute_files(Words arguments);

// If the definition names a compiler or a toolkit, sets the environment variable that does the
// same.
void export_toolchain(const Definition& definition, Environment& environment);

// Where CMake installs a file of that absolute name if DESTDIR has this value, which may be empty.
std::string staged(const std::string& destdir, const std::string& name);

}  // namespace gpubuild::cmake
