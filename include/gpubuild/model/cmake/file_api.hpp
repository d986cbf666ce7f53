// What CMake itself reports about a configured build directory, through its file API.
#pragma once

#include <set>

#include "gpubuild/base/environment.hpp"
#include "gpubuild/base/files.hpp"
#include "gpubuild/base/text.hpp"

namespace gpubuild::cmake {

// The sources of a target that are compiled alike.
struct CompileGroup {
  std::string language;
  Words flags;  // the definitions too
  std::vector<Path> sources;
};

struct BuildTarget {
  enum class Kind { library, objects, program, utility };

  std::string name;
  Kind kind = Kind::utility;
  Path artifact;              // of a library or a program
  Path source_dir;            // of the CMakeLists.txt that has it
  std::vector<Path> objects;  // of an object library
  std::vector<CompileGroup> groups;
  std::vector<Path> generated;  // sources that CMake does not compile, such as objects
  bool is_installed = false;
};

struct Reply {
  Path index;                // replaced whenever CMake runs
  std::vector<Path> inputs;  // the files that it read, without its own and the generated ones
  std::vector<Path> compilers;
  std::set<Path> include_folders;  // of all targets, and the compilers' own
  TextMap compiler_versions;       // by language: "Clang 15.0.6"
  std::vector<BuildTarget> targets;
  std::vector<Path> build_folders;  // one for each directory of the project

  std::vector<Path> artifacts(BuildTarget::Kind kind) const;
};

// Call before CMake runs.
void request_reply(const Path& build_dir);
// Empty if CMake left none. Of a generator that has several build types, `build_type` is read.
Reply read_reply(const Path& build_dir, const std::string& build_type);

}  // namespace gpubuild::cmake
