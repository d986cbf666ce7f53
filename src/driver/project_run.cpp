#include "gpubuild/driver/project_run.hpp"

#include "gpubuild/base/os/system.hpp"

namespace gpubuild::run {

void ProjectRun::make_plan() {
  m_state.outcome.overview = report::overview_of(m_settings);
  m_state.setup.build_dir = m_settings.configuration.build_dir;
  m_state.setup.history_file = m_settings.scheduling.history_file;
  m_state.setup.member = m_settings.membership.name;
  m_plan = plan::make_plan(m_settings, builddir::assess(m_settings, os::environment()));
}

void ProjectRun::run(plan::Phase phase, const std::function<bool()>& must_stop) {
  using plan::Phase;
  if (phase == Phase::prepare && !m_settings.work.dependencies) return;
  // What is stale depends on what the other members have staged by now.
  if (phase != Phase::deliver) make_plan();
  for (auto ready = m_plan.ready(m_done); !ready.empty() && ready[0].phase <= phase;
       ready = m_plan.ready(m_done)) {
    if (ready[0].phase == phase) {
      if (must_stop()) throw steps::Stopped();
      m_has_begun_to_build = m_has_begun_to_build || phase == Phase::build;
      run_step(ready[0]);
    }
    m_done.insert(ready[0].id);
    if (auto changed = std::exchange(m_state.new_settings, {})) {
      m_settings = std::move(*changed);
      make_plan();
    }
  }
}

void ProjectRun::start_over(settings::Settings settings) {
  m_settings = std::move(settings);
  if (m_has_begun_to_build) m_settings.work.fresh = m_settings.work.reconfigure = false;
  m_done.clear();
  m_state.new_settings.reset();
  std::erase_if(m_state.outcome.steps, [](const report::StepResult& result) {
    return result.status != report::StepResult::Status::done;
  });
}

void ProjectRun::run_step(const plan::Node& node) {
  using Status = report::StepResult::Status;
  const auto started = std::chrono::steady_clock::now();
  const auto finish = [&](Status status) {
    const os::Seconds taken = std::chrono::steady_clock::now() - started;
    m_state.outcome.steps.push_back({node.id, status, taken.count()});
    for (auto* observer : m_services.observers)
      observer->step_finished(m_state.outcome.steps.back());
  };
  steps::Execution execution(m_services, m_state, node.id,
                             node.phase == plan::Phase::build && m_services.builds_at_once > 1);
  if (!node.step->is_needed(execution)) return finish(Status::skipped);
  const steps::Listing& listing = node.step->listing();
  for (auto* observer : m_services.observers)
    observer->step_started(node.id, listing.reason, listing.recipe.command.argv);
  try {
    node.step->run(execution);
  } catch (const steps::Stopped&) {
    finish(Status::stopped);
    throw;
  } catch (const std::exception&) {
    finish(Status::failed);
    throw;
  }
  finish(Status::done);
}

}  // namespace gpubuild::run
