// What a run will do, as plain data. A dry run prints the very plan that a real run executes.
#pragma once

#include "gpubuild/os/process.hpp"
#include "gpubuild/tree/state.hpp"

namespace gpubuild::plan {

inline constexpr std::string_view k_command = "command";

// The kind of the step that only gpubuild itself can run. The build is complete without it.
inline constexpr std::string_view k_slurm = "slurm";
// In the build directory.
inline constexpr std::string_view k_junit_file = "test-results.xml";

struct Step {
  std::string name;
  // k_command, or the name of a built-in action. An action's argv is `gpubuild action KIND ...`, so
  // that it can be pasted too.
  std::string kind{k_command};
  os::Command command;
  std::vector<Words> before;        // actions that ready the directory for the command
  std::vector<Words> after;         // actions that finish its work
  std::vector<Words> alternatives;  // commands to try in turn if it fails, each after `before`
  std::string reason;               // why it runs, where that is not plain
  std::string skip;                 // why it does not
};

struct Plan {
  std::string preset;
  std::string backend;
  Words architectures;
  int jobs = 1;
  Path source_dir;
  Path build_dir;
  std::vector<Step> steps;
};

// A pure function.
Plan make_plan(const settings::Settings& settings, const tree::Staleness& staleness);

// That plan's step of this name.
Step configure_step(const settings::Settings& settings, const tree::Staleness& staleness);

// Commands for a POSIX shell, or for cmd.exe.
std::string plan_script(const Plan& plan, bool for_windows);
std::string plan_json(const Plan& plan, const Notices& notices);

}  // namespace gpubuild::plan
