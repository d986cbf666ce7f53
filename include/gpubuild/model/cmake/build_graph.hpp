// What the build tool will make, read from the files that CMake wrote for it. The file API lists
// neither custom commands nor a library's objects.
#pragma once

#include "gpubuild/base/files.hpp"
#include "gpubuild/base/text.hpp"

namespace gpubuild::cmake {

struct Edge {
  enum class Kind {
    compile,
    link,
    custom,
    byproducts  // files that are only known as ones to clean
  };

  Kind kind = Kind::custom;
  std::vector<Path> outputs;  // never empty; the tool knows the edge by the first
  std::vector<Path> inputs;   // as declared; of a link, only those outside the build directory
  std::string command;        // of a custom command, as the shell gets it
  std::string target;         // under Make
  std::string target_folder;  // under Make: "src/CMakeFiles/lib.dir"

  // A custom target's own command, which has no real output and always runs.
  bool is_utility() const;
};

using BuildGraph = std::vector<Edge>;

// With absolute paths. Empty unless the directory is configured for Ninja or Make. Of a generator
// that has several build types, `build_type` is read. With `mentions`, links and the edges that
// name no file whose name has one of these texts may be left out, which is much faster.
BuildGraph read_build_graph(const Path& build_dir, const std::string& build_type = {},
                            const Words& mentions = {});

// The targets and files that `all` stands for, without their folders.
Words default_targets(const Path& build_dir);
// Under Make: the folders of the targets that are built before this one, directly or not.
Words targets_before(const Path& build_dir, const std::string& target_folder);

// How the build tool names the file.
std::string name_in_graph(const Path& build_dir, const Path& file);

}  // namespace gpubuild::cmake
