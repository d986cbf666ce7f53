// What the build tool will make, read from the files that CMake wrote for it. The file API does not
// list custom commands.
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
  std::vector<Path> inputs;   // as declared; none for a link
  std::string command;        // of a custom command, as the shell gets it
  std::string target_folder;  // under Make: "src/CMakeFiles/lib.dir"

  // A custom target's own command, which has no real output and always runs.
  bool is_utility() const;
};

using BuildGraph = std::vector<Edge>;

// With absolute paths. Empty unless the directory is configured for Ninja or Make.
BuildGraph read_build_graph(const Path& build_dir);

// Under Make: the folders of the targets that are built before this one, directly or not.
Words targets_before(const Path& build_dir, const std::string& target_folder);

// How the build tool names the file.
std::string name_in_graph(const Path& build_dir, const Path& file);

}  // namespace gpubuild::cmake
