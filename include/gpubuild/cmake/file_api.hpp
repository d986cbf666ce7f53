// What CMake itself reports about a configured build directory, through its file API.
#pragma once

#include "gpubuild/util/environment.hpp"
#include "gpubuild/util/files.hpp"

namespace gpubuild::cmake {

struct Reply {
  Path index;                // replaced whenever CMake runs
  std::vector<Path> inputs;  // the files that it read, without its own and the generated ones
  std::vector<Path> compilers;
  Environment compiler_versions;  // by language: "Clang 15.0.6"
  std::vector<Path> libraries;
  std::vector<Path> programs;
};

// Call before CMake runs.
void request_reply(const Path& build_dir);
// Empty if CMake left none.
Reply read_reply(const Path& build_dir);

}  // namespace gpubuild::cmake
