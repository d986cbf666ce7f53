// One step as it runs: what it may use, and whom it tells.
#pragma once

#include "gpubuild/driver/plan.hpp"
#include "gpubuild/schedule/server.hpp"

namespace gpubuild::driver {

// What all steps of a run share.
struct Services {
  std::vector<report::Observer*> observers;
  bool is_on_terminal = false;
  // Started when first asked for. Throws a failure if it cannot be.
  std::function<schedule::Server&()> server;
  int builds_at_once = 1;  // at most. If several, every command waits for its turn
};

// Ends a step that has not failed itself, because the run is stopping.
class Stopped : public std::exception {};

class Execution {
public:
  // `setup` is the same for all of a project's commands.
  Execution(const Services& services, const schedule::BuildSetup& setup, report::Outcome& outcome,
            const Step& step)
      : m_services(services),
        m_setup(setup),
        m_outcome(outcome),
        m_step{step.member, step.name},
        m_overlaps(step.phase == Phase::build && services.builds_at_once > 1) {}

  const Services& services() const { return m_services; }
  const schedule::BuildSetup& setup() const { return m_setup; }
  report::Outcome& outcome() const { return m_outcome; }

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
  void execute(os::Command command, const Options& options);
  // The step's command between its actions.
  void execute(const Step& step);
  void perform(const Action& action);
  // Shows nothing of its output.
  os::Captured capture(const os::Command& command);

  void say(std::string_view line);
  void tell(const Notice& notice);
  void warn(const std::string& text) { tell({Notice::Level::warning, text}); }
  Say sayer() {
    return [this](std::string_view line) { say(line); };
  }
  std::function<void(const Notice&)> teller() {
    return [this](const Notice& notice) { tell(notice); };
  }

private:
  void tick(const report::ActivityProbe& probe);
  Error failure_of(os::Exit exit, const Options& options) const;

  const Services& m_services;
  const schedule::BuildSetup& m_setup;
  report::Outcome& m_outcome;
  report::StepId m_step;
  bool m_overlaps;       // other members' steps may run meanwhile
  std::string m_output;  // of the last command
};

// Throws the objection, or only warns of it under --no-target-check.
void raise_objection(const Error& objection, const settings::Settings& settings,
                     Execution& execution);

void run_tests(const settings::Settings& settings, Step step, Execution& execution);
// The steps that run the build tool.
void run_build(const settings::Settings& settings, Execution& execution);
void run_distribute(const settings::Settings& settings, const Step& step, Execution& execution);

}  // namespace gpubuild::driver
