// Everything that a build depends on, resolved. Planning needs nothing else.
#pragma once

#include "gpubuild/base/error.hpp"
#include "gpubuild/base/files.hpp"
#include "gpubuild/base/os/system.hpp"
#include "gpubuild/config/options/membership.hpp"
#include "gpubuild/config/preset/setting.hpp"
#include "gpubuild/config/settings/remote_cache.hpp"
#include "gpubuild/model/cmake/cache.hpp"
#include "gpubuild/model/host/gpu_survey.hpp"
#include "gpubuild/model/host/os_release.hpp"
#include "gpubuild/model/host/toolchain.hpp"
#include "gpubuild/model/project/findings.hpp"

namespace gpubuild::settings {

using preset::Origin;
using preset::Setting;
using preset::Strength;

// The link to this binary, relative to the build directory's .gpubuild folder.
inline constexpr std::string_view k_launcher_link = "cmake/gpubuild";

// Gives Membership::awaited to toolchains/stack.cmake.
inline const std::string k_awaited_variable = "GPUBUILD_AWAITED";

// Lists the given variables that hold a secret; see configure/hidden_variables.hpp.
inline const std::string k_hidden_variable = "GPUBUILD_HIDDEN";

inline constexpr std::string_view k_oldest_cmake = "3.21";
// Empty if the path is, or if the program does not tell.
std::string version_of_cmake(host::Prober& prober, const Path& program);

struct Variable : cmake::Definition {
  Origin origin;
  bool is_found = false;  // in the project, by gpubuild: one of the findings' adjustments
};

using Variables = std::vector<Variable>;

struct Architectures {
  gpu::Targets targets;  // empty where the project decides
  std::string word;      // that the project or CMake expands: "all", "all-major"
  Origin origin;
  // Nobody gave a list. Any targets are only a fallback for a project that has no default.
  bool is_open = false;
  bool fallback_is_requested = false;  // since the project would not take it by itself
  bool is_detected = false;
  gpu::Targets slice_of;  // the longer list that these are a part of; else empty

  // "gfx90a", "sm_80"; or the word.
  Words names() const { return word.empty() ? gpu::target_names(targets) : Words{word}; }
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
  Words arguments;           // whatever else the user passes on
  Variables environment;     // of every step
  std::vector<Path> inputs;  // patterns of what CMake and the custom commands read unseen

  Path build_root;  // --build_dir, or the build directory itself where that would take in the
                    // sources
  std::string destdir;
  Path cmake_folder;           // empty for the CMake on PATH
  Path nested_toolchain_file;  // for projects that the build configures; may be empty

  // One of the files of toolchains/, as it is written into the build directory.
  Path our_file(std::string_view name) const {
    return build_dir / os::k_state_folder / "cmake" / format("{}.cmake", name);
  }

  // cmake, ctest or cpack.
  std::string program(const char* name) const { return (cmake_folder / name).generic_string(); }
  // With DESTDIR. Empty unless a variable names the prefix.
  Path install_dir() const;
  Environment environment_changes() const;
  // A variable's value; empty if it is not set.
  std::string value(std::string_view name) const;
};

// CMAKE_CUDA_FLAGS and the environment's flags for nvcc, as one text.
std::string cuda_flags(const Configuration& configuration, const Environment& environment);
bool cuda_flags_name_host_compiler(const Configuration& configuration,
                                   const Environment& environment);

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

// How the tests are run.
struct Testing {
  std::vector<Words> programs;  // instead of CTest's own list
  Words arguments;              // for each of those, or else for CTest
  std::string set;              // of the preset's, which gave the first of the arguments
  std::string cmake_preset;     // a test preset
  Path presets_folder;
  int timeout = 0;
  int per_gpu = 0;                    // 0: only the tests that declare a GPU are given one
  std::vector<host::Device> devices;  // this machine's
  bool has_resource_file = false;     // that the test preset names
  std::optional<Error> problem;       // of the host
};

// What is to be done.
struct Work {
  bool fresh = false;
  bool reconfigure = false;
  bool verbose = false;
  bool keep_going = false;
  bool checks_targets = true;
  bool configure_only = false;
  std::vector<Path> files;  // that are compiled, and nothing else unless `is_needed`
  bool is_needed = false;   // by another member of the stack
  Words file_flags;         // for one compile of those files
  bool shows_resources = false;
  bool writes_assembly = false;
  Words targets;
  bool test = false;
  bool only_tests = false;  // of what an earlier run built
  bool install = false;
  bool cleanup = false;
  Words intermediates;
  std::optional<Dependencies> dependencies;
  Testing testing;
  Words package_formats;
  std::string package_suffix;
  Words system_install;  // the packages' format, and the command that takes them
  std::vector<ExtraStep> extra_steps;

  bool builds_targets() const { return !configure_only && (files.empty() || is_needed); }
  bool installs_dependencies() const { return dependencies && !dependencies->commands.empty(); }
};

struct Cache {
  Path program;         // ccache or sccache; empty for none
  bool is_old = false;  // an sccache that cannot be trusted with nvcc
  std::optional<Error> problem;
  std::optional<RemoteCache> remote;
  bool is_audited = false;  // --audit-cache, which also checks split compiles
  bool has_portable_paths = false;
};

// --distribute slurm
struct Distribution {
  int tasks = 1;
  Words sbatch_options;
};

struct Scheduling {
  bool enabled = true;
  bool is_per_gpu = true;
  int cores = 1;
  std::optional<int64_t> memory;  // by default, what is available when the build starts
  Path history_file;
};

struct Settings {
  std::string preset;
  options::Membership membership;
  host::System system;
  host::Toolchain toolchain;  // its backend is the build's
  Origin backend_origin;
  Architectures architectures;
  project::Findings findings;  // that these settings were made with
  project::Request request;
  Words own_flags;  // those of the preset's options that were typed
  int jobs = 1;
  Origin jobs_origin;
  // The earlier count that the variables hold, because another would run a generator again.
  std::optional<int> kept_jobs;
  Configuration configuration;
  Work work;
  Cache cache;
  Scheduling scheduling;
  std::optional<Distribution> distribution;
  Path gpubuild;  // this binary

  std::string skip;  // the preset's reason to do nothing at all
  Notices notices;
  // What the host lacks. A dry run only warns of these, but cannot do without architectures. Where
  // the project may not need any, a build leaves that problem to the request.
  std::vector<Error> problems;
  std::vector<Error> unbuildable;  // architectures
  std::optional<Error> no_architectures;

  bool has_generic_preset() const { return preset == preset::k_generic_preset; }
  // Whether a library that is all headers is of use to this run, though nothing is compiled.
  bool has_use_for_headers() const {
    return work.install || !work.package_formats.empty() || membership.is_needed ||
           membership.is_in_workspace || !has_generic_preset();
  }
};

// What may be wrong with the folders that the settings name. Both `doctor` and a build ask.

std::optional<Error> unwritable_destination(const Path& install_dir);
// Submodules that were never checked out. Some projects build without them.
std::optional<Error> empty_submodules(const Path& source_dir);

}  // namespace gpubuild::settings
