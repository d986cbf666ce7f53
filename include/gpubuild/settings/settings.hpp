// Everything that a build depends on, resolved. Planning needs nothing else.
#pragma once

#include "gpubuild/cmake/arguments.hpp"
#include "gpubuild/host/os_release.hpp"
#include "gpubuild/host/toolchain.hpp"
#include "gpubuild/settings/remote_cache.hpp"
#include "gpubuild/settings/setting.hpp"
#include "gpubuild/util/notices.hpp"

namespace gpubuild::settings {

// gpubuild's own files in a build directory.
inline constexpr std::string_view k_state_folder = ".gpubuild";

inline constexpr std::string_view k_oldest_cmake = "3.21";

struct Variable : cmake::Definition {
  Origin origin;
};

using Variables = std::vector<Variable>;

struct Architectures {
  gpu::Targets targets;  // empty where the project decides
  bool project_expands_all = false;
  Origin origin;

  // "gfx90a", "sm_80"; or "all".
  Words names() const { return project_expands_all ? Words{"all"} : gpu::target_names(targets); }
};

struct Generator {
  enum class Kind { make, ninja, other };
  Kind kind = Kind::make;
  std::string name;            // as CMake calls it
  std::string program;         // that builds, unless CMake has to be asked to
  std::vector<Words> choices;  // CMake's options for it; several are tried in turn
};

// How CMake is run.
struct Configuration {
  Path source_dir;
  Path build_dir;
  std::string build_type;
  Generator generator;
  Variables variables;
  Words arguments;        // whatever else the user passes on
  Variables environment;  // of every step

  Path build_root;  // --build_dir, or the build directory itself where that would take in the
                    // sources
  std::string destdir;
  Path cmake_folder;  // empty for the CMake on PATH

  // cmake, ctest or cpack.
  std::string program(const char* name) const { return (cmake_folder / name).generic_string(); }
  // With DESTDIR. Empty unless a variable names the prefix.
  Path install_dir() const;
  Environment environment_changes() const;
  // A variable's value; empty if it is not set.
  std::string value(std::string_view name) const;
};

struct Dependencies {
  std::vector<Words> commands;
  std::string otherwise;  // why there are none
};

// A preset's own step.
struct ExtraStep {
  std::string name;
  std::string anchor;
  bool runs_before = false;
  std::string kind;
  Words arguments;  // the command, or the action's
  Path cwd;
};

// What is to be done.
struct Work {
  bool fresh = false;
  bool reconfigure = false;
  bool verbose = false;
  Words targets;
  bool test = false;
  bool install = false;
  bool cleanup = false;
  Words intermediates;
  std::optional<Dependencies> dependencies;
  std::vector<Words> test_programs;  // instead of CTest's own list
  Words package_formats;
  Words system_install;  // the packages' format, and the command that takes them
  std::vector<ExtraStep> extra_steps;

  bool installs_dependencies() const { return dependencies && !dependencies->commands.empty(); }
};

struct Cache {
  Path program;         // ccache or sccache; empty for none
  bool is_old = false;  // an sccache that cannot be trusted with nvcc
  std::optional<Error> problem;
  std::optional<RemoteCache> remote;
};

// --distribute slurm
struct Distribution {
  int tasks = 1;
  Words sbatch_options;
};

struct Scheduling {
  bool enabled = true;
  int cores = 1;
  std::optional<int64_t> memory;  // by default, what is available when the build starts
  Path history_file;
};

struct Settings {
  std::string preset;
  host::System system;
  host::Toolchain toolchain;  // its backend is the build's
  Origin backend_origin;
  Architectures architectures;
  int jobs = 1;
  Origin jobs_origin;
  Configuration configuration;
  Work work;
  Cache cache;
  Scheduling scheduling;
  std::optional<Distribution> distribution;
  Path gpubuild;  // this binary

  std::string skip;  // the preset's reason to do nothing at all
  Notices notices;
  // What the host lacks. A dry run only warns of these, but cannot do without architectures.
  std::vector<Error> problems;
  std::vector<Error> unbuildable;  // architectures
  std::optional<Error> no_architectures;
};

}  // namespace gpubuild::settings
