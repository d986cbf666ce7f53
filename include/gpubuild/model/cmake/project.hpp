// What a project's CMake files say about it, as far as reading them tells. That is a hint for the
// time before CMake has run: the text cannot say which branch is taken.
#pragma once

#include "gpubuild/base/files.hpp"
#include "gpubuild/model/cmake/listfile.hpp"

namespace gpubuild::cmake {

enum class Use { never, sometimes, always };

// The variables through which projects take their architectures.
extern const Words k_hip_architecture_variables;
extern const Words k_cuda_architecture_variables;

// A call that enables a GPU language, or names a source in it, under some condition.
struct LanguageSite {
  std::string place;  // "file:line"
  Words guards;       // the words of the if() and add_subdirectory() calls that lead to it
};

struct GpuUse {
  Use language = Use::never;
  Use package = Use::never;
  bool has_own_list = false;         // of architectures, other than `native`
  bool links_device_target = false;  // always, so that C++ files are compiled as HIP
  std::vector<LanguageSite> sites;
  std::vector<LanguageSite> source_sites;

  Use any() const { return std::max(language, package); }
};

struct ProjectOption {
  std::string name;
  std::string help;
  std::string initial;
};

struct Sought {
  std::string name;  // of a package or a library, in lower case
  bool is_certain = false;
  std::string place;
  bool is_library = false;
};

struct Project {
  std::string name;
  std::string version;
  std::string minimum_cmake;
  GpuUse hip;
  GpuUse cuda;
  std::vector<ProjectOption> options;
  Words defaulted;  // the variables that an if() tests for being unset, to give them a default
  std::vector<Sought> sought;
  Words exported;           // the packages that it may install, in lower case
  std::vector<Path> files;  // that were read
  std::vector<Path> subdirectories;
};

enum class Depth { top_file, whole_tree };

// With whole_tree, follows the add_subdirectory() and include() calls that have plain paths.
Project read_project(const Path& source_dir, Depth depth);
// Reads just these files, such as the ones that CMake says it read.
Project read_project_files(const std::vector<Path>& files);

// Whether the call gives the architectures of that list of variables a value, in any way.
bool sets_architectures(const Call& call, const Words& variables);
// Whether the call has a compiler flag that names a processor, such as --offload-arch=gfx90a.
bool has_literal_target_flag(const Call& call, const Words& variables);

}  // namespace gpubuild::cmake
