// One project's steps, from its settings to their results.
#pragma once

#include "execution.hpp"
#include "gpubuild/configure/configure.hpp"

namespace gpubuild::driver {

class ProjectRun {
public:
  // What it asks of the session that it is part of.
  struct Hooks {
    std::function<settings::Settings(const project::Findings&)> resolve;
    std::function<configure::Review(const project::ConfigureResult&)> review;
    std::function<bool()> must_stop;
    std::function<double()> seconds_behind;
  };

  ProjectRun(settings::Settings settings, const Services& services, Hooks hooks);

  const settings::Settings& settings() const { return m_settings; }
  report::Outcome& outcome() { return m_outcome; }
  const report::Outcome& outcome() const { return m_outcome; }

  // Runs the steps of the phase, and fills in the outcome as it goes. Throws if a step fails, and
  // Stopped if the run must stop before one.
  void run(Phase phase);
  // Readies the project to build again after the stack's order has changed. --fresh and
  // --reconfigure are not repeated.
  void start_over(settings::Settings settings);

private:
  void take(settings::Settings settings);
  void configure();
  // `is_needed` is false for a step that is skipped. `work` is called even then.
  void run_step(const Step& step, bool is_needed, const std::function<void(Execution&)>& work);
  void run_step(const Step& step);

  settings::Settings m_settings;
  const Services& m_services;
  Hooks m_hooks;
  schedule::BuildSetup m_setup;
  report::Outcome m_outcome;
  Steps m_steps;  // that follow the configure
  bool m_has_begun_to_build = false;
};

}  // namespace gpubuild::driver
