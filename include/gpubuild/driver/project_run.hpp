// One project's steps, from its plan to their results.
#pragma once

#include "gpubuild/driver/execution.hpp"
#include "gpubuild/driver/plan.hpp"

namespace gpubuild::run {

class ProjectRun {
public:
  ProjectRun(settings::Settings settings, const steps::Services& services,
             steps::ProjectState& state)
      : m_settings(std::move(settings)), m_services(services), m_state(state) {}

  const settings::Settings& settings() const { return m_settings; }
  // Runs each step of the phase whose turn has come, and fills in the outcome as it goes. Throws if
  // a step fails, and steps::Stopped if `must_stop` holds before one.
  void run(plan::Phase phase, const std::function<bool()>& must_stop);
  // Has it build again, with other needs. What was asked for only once is not repeated.
  void start_over(settings::Settings settings);

private:
  void make_plan();
  void run_step(const plan::Node& node);

  settings::Settings m_settings;
  const steps::Services& m_services;
  steps::ProjectState& m_state;
  plan::Plan m_plan;
  std::set<plan::StepId> m_done;
  bool m_has_begun_to_build = false;
};

}  // namespace gpubuild::run
