// One step as it runs: what it may use, and whom it tells.
#pragma once

#include "gpubuild/builddir/state.hpp"
#include "gpubuild/driver/report/outcome.hpp"
#include "gpubuild/driver/stack/stack.hpp"
#include "gpubuild/driver/step.hpp"
#include "gpubuild/schedule/server.hpp"

namespace gpubuild::steps {

// Carries out what steps ask for. A test puts a fake in its place.
class Runner {
public:
  virtual ~Runner() = default;
  virtual os::Exit run(const os::Command& command, const os::RunOptions& options) {
    return os::run(command, options);
  }
  virtual void perform(const Action& action, const Say& say) { steps::perform(action, say); }
};

// What all steps of a run share.
struct Services {
  Runner& runner;
  std::vector<report::Observer*> observers;
  bool is_on_terminal = false;
  // Started when first asked for. Throws a failure if it cannot be.
  std::function<schedule::Server&()> server;
  int builds_at_once = 1;  // at most. If several, every command waits for its turn
};

// Resolves a project's settings again, and throws if the host is not ready for them.
using Refresh = std::function<settings::Settings(const project::Findings&)>;

// What the steps of one project hand on to each other.
struct ProjectState {
  Refresh refresh;
  report::Outcome& outcome;
  builddir::Configured configured;
  // Set by a step that has changed what the settings follow from. The rest is then planned anew.
  std::optional<settings::Settings> new_settings;
  // Sees each answer of CMake's. It may throw.
  std::function<stack::Review(const project::ConfigureResult&)> review;
  schedule::BuildSetup setup;  // as far as it is the same for all its commands
};

// Ends a step that has not failed itself, because the run is stopping.
class Stopped : public Error {
public:
  Stopped() : Error(k_exit_failed, "stopped") {}
};

class Execution {
public:
  // `overlaps`: other members' steps may run meanwhile.
  Execution(const Services& services, ProjectState& project, report::StepId step, bool overlaps)
      : m_services(services), m_project(project), m_step(std::move(step)), m_overlaps(overlaps) {}

  const Services& services() const { return m_services; }
  ProjectState& project() const { return m_project; }
  report::Outcome& outcome() const { return m_project.outcome; }

  struct Options {
    Say on_line;  // in place of `say`
    std::function<void()> on_tick;
    std::function<void()> on_exit;
    report::ActivityProbe probe;
    bool is_interactive = false;  // it gets our input, and a terminal if we are on one
    bool lists_every_error = false;
    bool schedules_itself = false;  // its launchers take the turns
  };

  // Throws a failure that quotes the command's first real error, or an Error for an interruption.
  void execute(const Recipe& recipe, const Options& options);
  void execute(const Recipe& recipe) { execute(recipe, {}); }
  void perform(const Action& action);
  // Shows nothing of its output.
  os::Captured capture(const os::Command& command);

  void say(std::string_view line);
  void tell(const Notice& notice);
  void warn(const std::string& text) { tell({Notice::Level::warning, text}); }

private:
  os::Exit run_command(os::Command command, const Options& options);
  void tick(const report::ActivityProbe& probe);
  Error failure_of(os::Exit exit, const Options& options) const;

  const Services& m_services;
  ProjectState& m_project;
  report::StepId m_step;
  bool m_overlaps;
  std::string m_output;  // of the last recipe
};

}  // namespace gpubuild::steps
