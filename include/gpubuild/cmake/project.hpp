// What a project's CMake files say about it, as far as reading them tells.
#pragma once

#include <map>

#include "gpubuild/util/files.hpp"
#include "gpubuild/util/text.hpp"

namespace gpubuild::cmake {

enum class Use { never, sometimes, always };

// The variables through which projects take their architectures.
extern const Words k_hip_architecture_variables;
extern const Words k_cuda_architecture_variables;

struct GpuUse {
  Use language = Use::never;
  Use package = Use::never;
  // Each list that the project gives one of the architecture variables, as written.
  Words architecture_lists;

  Use any() const { return std::max(language, package); }
};

struct ProjectOption {
  std::string name;
  std::string help;
  std::string initial;
};

struct Project {
  std::string name;
  std::string version;
  std::string minimum_cmake;
  GpuUse hip;
  GpuUse cuda;
  std::vector<ProjectOption> options;
};

enum class Depth { top_file, whole_tree };

// With whole_tree, follows the add_subdirectory() and include() calls that have plain paths.
Project read_project(const Path& source_dir, Depth depth);

}  // namespace gpubuild::cmake
