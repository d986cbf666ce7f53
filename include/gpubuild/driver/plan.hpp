// What a run will do, as plain values. A dry run prints the very steps that a real run executes.
//
// The functions here read nothing but their arguments. A real run calls them one after another,
// each with the settings that the steps before have left: installing a dependency may bring a
// toolchain, and a configure may find a switch.
#pragma once

#include "gpubuild/builddir/compare.hpp"
#include "gpubuild/compiler/context.hpp"
#include "gpubuild/driver/report/outcome.hpp"

namespace gpubuild::driver {

// In a stack, every member is through one phase before any begins the next. Members overlap only
// while they build: package managers, GPUs and prefixes are not for sharing.
enum class Phase { prepare, build, deliver };

// gpubuild's own work, by its name and its arguments: see actions.hpp.
using Action = Words;

struct Step {
  // How it is run. Beside its command, each but the first two keeps records or watches the output.
  enum class Kind {
    command,
    action,
    reset,
    configure,
    distribute,
    build,
    stage,
    test,
    install,
    package
  };

  std::string name;
  Kind kind = Kind::command;
  os::Command command;              // for an action: `gpubuild action ...`
  std::vector<Action> before;       // ready the directory for the command
  std::vector<Action> after;        // finish its work
  std::vector<Words> alternatives;  // commands to try in turn if it fails
  std::string reason;               // why it runs, where that is not plain
  std::string skip;                 // why it does not
  Phase phase = Phase::build;
  std::string member;  // of a stack

  // What the command is, where it is an action.
  Action action() const { return {command.argv.begin() + 2, command.argv.end()}; }
};

using Steps = std::vector<Step>;

Steps dependency_steps(const settings::Settings& settings);
// The steps up to and including the configure step.
Steps configure_steps(const settings::Settings& settings, const builddir::Actions& actions);
// The steps that follow the configure step.
Steps build_steps(const settings::Settings& settings);

struct Plan {
  report::Overview overview;
  Path gpubuild;  // that performs the actions
  Steps steps;

  // For showing a stack's plans as one. Give each member after those that it needs.
  void add_member(const Plan& member);
};

// The steps of all three functions above. Where the preset skips the build, so does each step.
Plan make_plan(const settings::Settings& settings, const builddir::Actions& actions);

// The build tool's command. A real run makes it wider, under the scheduler.
os::Command build_command(const settings::Settings& settings, int jobs, bool keeps_going);
// The command with the secrets that a plan leaves out: the remote cache's and the hidden variables.
os::Command with_credentials(os::Command command, const settings::Settings& settings);
// What every build tells its launchers.
compiler::Context planned_context(const settings::Settings& settings);
// Where CTest runs.
Path test_dir(const settings::Settings& settings);

// Commands for a POSIX shell, or for cmd.exe. Neither shows a secret.
std::string plan_script(const Plan& plan, bool for_windows);
Json plan_json(const Plan& plan, const Notices& notices);

}  // namespace gpubuild::driver
