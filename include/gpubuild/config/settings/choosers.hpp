// The decisions that make up the settings. Each takes what it needs and returns its part; the
// resolver calls them in order. They read options from the scope one at a time, since reading one
// may run a preset's probe. All may throw a usage error. With a saved host, none starts a process.
#pragma once

#include <functional>

#include "gpubuild/config/preset/scope.hpp"
#include "gpubuild/config/settings/settings.hpp"
#include "gpubuild/model/cmake/project.hpp"
#include "gpubuild/model/host/host.hpp"

namespace gpubuild::settings {

using preset::Scope;

// What the user is to hear, in the order in which it came up.
struct Diagnostics {
  Notices notices;
  std::vector<Error> problems;  // what the host lacks

  // Adds the problem, unless one with the same message is there already.
  void report(const Error& problem);
};

// What is known of the project before CMake runs.
class KnownProject {
public:
  KnownProject(std::function<cmake::Project()> read_text, project::Findings findings)
      : m_read_text(std::move(read_text)), m_findings(std::move(findings)) {}

  // What its CMake files say. They are read when first needed, since a large project has thousands.
  const cmake::Project& text();
  // What earlier configures have shown.
  const project::Findings& findings() const { return m_findings; }
  // Whether the project has a default list of architectures.
  bool has_own_list(host::Backend backend);

private:
  std::function<cmake::Project()> m_read_text;
  std::optional<cmake::Project> m_text;
  project::Findings m_findings;
};

// What --cmake-arg and --cmake-darg say.
struct UserArguments {
  Variables variables;
  std::string generator;
  Words others;

  // The last -D of one of the backend's architecture variables, or null.
  const Variable* architecture_definition(host::Backend backend) const;
  // The variables that a -C script sets, each with its place.
  TextMap preloaded_variables(const Path& build_dir) const;
};
UserArguments read_user_arguments(const Setting& cmake_arg, const Setting& cmake_darg);
UserArguments read_user_arguments(Scope& scope);

struct BackendChoice {
  host::Backend backend = host::Backend::cpu;
  Origin origin;
  bool is_guess = false;              // the CPU, because the text shows no sign of a GPU
  std::optional<Error> host_problem;  // stops the build only if the project has GPU code
};
BackendChoice choose_backend(Scope& scope, host::Host& host, KnownProject& project,
                             Notices& notices);

struct ArchitectureChoice {
  Architectures architectures;
  std::vector<Error> unbuildable;
  std::optional<Error> no_architectures;
  std::optional<Error> host_problem;  // stops the build only if the project has GPU code
};
ArchitectureChoice choose_architectures(Scope& scope, host::Host& host, KnownProject& project,
                                        const BackendChoice& backend, Notices& notices);

Setting choose_build_type(const Setting& debug, const Setting& relwithdebinfo, Notices& notices);

// What is built, where and for what.
struct Build {
  Path source_dir;
  Path build_dir;
  std::string build_type;
  BackendChoice backend;
  Architectures architectures;
  options::Membership membership;
};

Configuration choose_configuration(Scope& scope, host::Host& host, KnownProject& project,
                                   const Build& build, Diagnostics& diagnostics);

project::Requested choose_requested(Scope& scope, const Build& build);
// Leaves the project's name and the host's problem to the caller.
project::Request choose_request(Scope& scope, KnownProject& project, const Build& build,
                                const host::Toolchain& toolchain,
                                const Configuration& configuration);

Work choose_work(Scope& scope, host::Host& host, const Path& source_dir, bool is_needed,
                 Diagnostics& diagnostics);

// The last of the preset's test sets that one of the labels names; empty if there is none.
std::string test_set_named_by(Scope& scope, const Words& labels);
Testing choose_testing(Scope& scope, host::Host& host, const Build& build,
                       const Path& presets_folder);

struct CmakeChoice {
  Path folder;  // empty for the CMake on PATH
  Words fetch;  // the command that puts one there, if that is to be done
};
// Chooses a CMake in the build tree if the system's is too old. A project could have put any
// program there, so its version is asked only if `may_run`.
CmakeChoice choose_cmake(Scope& scope, host::Host& host, KnownProject& project, bool may_run);

// `asked` is -j, which may be 0.
Setting choose_jobs(const Setting& asked, const host::System& system, const host::Limits& limits,
                    Notices& notices);
Cache choose_cache(Scope& scope, host::Host& host, host::Backend backend, Notices& notices);
// Leaves the history's file to the caller.
Scheduling choose_scheduling(Scope& scope, const host::Limits& limits, int jobs, const Cache& cache,
                             Notices& notices);
std::optional<Distribution> choose_distribution(Scope& scope, host::Host& host, const Cache& cache,
                                                const Generator& generator,
                                                Diagnostics& diagnostics);

}  // namespace gpubuild::settings
