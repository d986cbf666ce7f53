#include "project_run.hpp"

#include "gpubuild/builddir/install.hpp"
#include "gpubuild/driver/package/publish.hpp"

namespace gpubuild::driver {
namespace {

// The loader looks in LD_LIBRARY_PATH before it follows a program's RUNPATH.
void warn_of_loaders_path(const Path& build_dir, Execution& execution) {
  for (const Path& library : glob(builddir::stage_of(build_dir) / "lib*" / "*.so*")) {
    for (const Path& folder : os::search_path(lookup(os::environment(), "LD_LIBRARY_PATH"))) {
      const Path other = folder / library.filename();
      if (!is_file(other) || real_path(other) == real_path(library)) continue;
      return execution.warn(format("a program that you start will load {}, not this member; take "
                                   "{} out of LD_LIBRARY_PATH",
                                   other, folder));
    }
  }
}

void run_install(const settings::Configuration& configuration, os::Command command,
                 Execution& execution) {
  builddir::Installation installation(configuration.build_dir, configuration.destdir);
  command.env.erase("CMAKE_INSTALL_ALWAYS");
  execution.execute(command, {});
  installation.finish(execution.sayer());
  execution.outcome().installed_in = {
      cmake::install_destination(configuration.build_dir, configuration.destdir)};
}

}  // namespace

ProjectRun::ProjectRun(settings::Settings settings, const Services& services, Hooks hooks)
    : m_services(services), m_hooks(std::move(hooks)) {
  m_setup.seconds_behind = m_hooks.seconds_behind;
  take(std::move(settings));
}

void ProjectRun::take(settings::Settings settings) {
  m_settings = std::move(settings);
  m_outcome.overview = report::overview_of(m_settings);
  m_setup.build_dir = m_settings.configuration.build_dir;
  m_setup.history_file = m_settings.scheduling.history_file;
  m_setup.member = m_settings.membership.name;
}

void ProjectRun::start_over(settings::Settings settings) {
  if (m_has_begun_to_build) settings.work.fresh = settings.work.reconfigure = false;
  take(std::move(settings));
  std::erase_if(m_outcome.steps, [](const report::StepResult& result) {
    return result.status != report::StepResult::Status::done;
  });
}

void ProjectRun::run(Phase phase) {
  if (phase == Phase::prepare) {
    for (const Step& step : dependency_steps(m_settings)) run_step(step);
    // The settings are resolved again, since a dependency may have brought a toolchain.
    if (m_settings.work.installs_dependencies()) take(m_hooks.resolve(m_settings.findings));
    return;
  }
  if (phase == Phase::build) {
    if (!m_settings.work.only_tests) configure();
    m_steps = build_steps(m_settings);
  }
  for (const Step& step : m_steps) {
    if (step.phase == phase) run_step(step);
  }
}

// The build directory is assessed only now, since what is stale depends on what other members have
// staged.
void ProjectRun::configure() {
  const Path build_dir = m_settings.configuration.build_dir;
  const builddir::Assessment assessment = builddir::assess(m_settings, os::environment());
  bool is_ready = false;
  for (const Step& step : configure_steps(m_settings, assessment.actions)) {
    if (step.kind != Step::Kind::reset && step.kind != Step::Kind::configure) {
      run_step(step);
      continue;
    }
    run_step(step, step.skip.empty(), [&](Execution& execution) {
      const configure::Session session{[&](const os::Command& command, const Say& on_line) {
                                         execution.execute(command, {.on_line = on_line});
                                       },
                                       execution.sayer(),
                                       execution.teller(),
                                       m_hooks.resolve,
                                       m_hooks.review,
                                       m_services.is_on_terminal};
      if (!std::exchange(is_ready, true))
        configure::ready_directory(m_settings, assessment, session);
      if (step.kind == Step::Kind::reset) return;
      if (step.skip.empty()) take(configure::configure(m_settings, assessment.actions, session));
      configure::link_compile_commands(m_settings.configuration);
      const auto state = builddir::read_state(build_dir);
      if (const auto& configured = state->configured;
          configured && configured->objection.size() == 3) {
        const Words& parts = configured->objection;
        raise_objection({k_exit_failed, parts[0], parts[1], parts[2]}, m_settings, execution);
      }
    });
  }
}

void ProjectRun::run_step(const Step& step) {
  using Kind = Step::Kind;
  const Path& build_dir = m_settings.configuration.build_dir;
  const bool is_needed =
      step.skip.empty() && !(step.kind == Kind::stage && builddir::is_stage_current(build_dir));
  run_step(step, is_needed, [&](Execution& execution) {
    if (!is_needed) return;
    switch (step.kind) {
    case Kind::action: return execution.perform(step.action());
    case Kind::distribute: return run_distribute(m_settings, step, execution);
    case Kind::build: return run_build(m_settings, execution);
    case Kind::stage:
      execution.perform(step.action());
      return warn_of_loaders_path(build_dir, execution);
    case Kind::test: return run_tests(m_settings, step, execution);
    case Kind::install: return run_install(m_settings.configuration, step.command, execution);
    default: return execution.execute(step);
    }
  });
  if (step.kind == Kind::package) m_outcome.packages = package::current_packages(build_dir);
}

void ProjectRun::run_step(const Step& step, bool is_needed,
                          const std::function<void(Execution&)>& work) {
  using Status = report::StepResult::Status;
  if (m_hooks.must_stop()) throw Stopped();
  m_has_begun_to_build = m_has_begun_to_build || step.phase == Phase::build;
  const report::StepId id{step.member, step.name};
  const auto started = std::chrono::steady_clock::now();
  const auto finish = [&](Status status) {
    const os::Seconds taken = std::chrono::steady_clock::now() - started;
    m_outcome.steps.push_back({id, status, taken.count()});
    for (auto* observer : m_services.observers) observer->step_finished(m_outcome.steps.back());
  };
  Execution execution(m_services, m_setup, m_outcome, step);
  if (!is_needed) {
    work(execution);
    return finish(Status::skipped);
  }
  for (auto* observer : m_services.observers)
    observer->step_started(id, step.reason, step.command.argv);
  try {
    work(execution);
  } catch (const Stopped&) {
    finish(Status::stopped);
    throw;
  } catch (const std::exception&) {
    finish(Status::failed);
    throw;
  }
  finish(Status::done);
}

}  // namespace gpubuild::driver
