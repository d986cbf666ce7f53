#include "gpubuild/run/session.hpp"

#include "gpubuild/launch/context.hpp"
#include "gpubuild/os/system.hpp"
#include "gpubuild/plan/plan.hpp"
#include "gpubuild/report/console.hpp"
#include "gpubuild/report/log_file.hpp"
#include "gpubuild/report/messages.hpp"

namespace gpubuild::run {
namespace {

void run_step(const plan::Node& node, const steps::Services& services,
              steps::ProjectState& project) {
  using Status = report::StepResult::Status;
  const auto started = std::chrono::steady_clock::now();
  const auto finish = [&](Status status) {
    const os::Seconds taken = std::chrono::steady_clock::now() - started;
    project.outcome.steps.push_back({node.id, status, taken.count()});
    for (auto* observer : services.observers) observer->step_finished(project.outcome.steps.back());
  };
  steps::Execution execution(services, project, node.id);
  if (!node.step->is_needed(execution)) return finish(Status::skipped);

  const steps::Listing& listing = node.step->listing();
  for (auto* observer : services.observers)
    observer->step_started(node.id, listing.reason, listing.recipe.command.argv);
  try {
    node.step->run(execution);
  } catch (const std::exception&) {
    finish(Status::failed);
    throw;
  }
  finish(Status::done);
}

}  // namespace

os::FileLock lock_directory(const Path& build_dir) {
  const auto on_wait = [&] {
    const Path outer = lookup(os::environment(), launch::k_context_variable);
    const auto context = launch::parse_context(read_file(outer).value_or(""));
    if (context && context->build_dir == build_dir) {
      throw usage_error(
          format("the build in {} has started another gpubuild in the same directory", build_dir),
          "give the nested one a --build_dir of its own");
    }
    report::print_notice(
        {Notice::Level::note, format("waiting for another gpubuild to finish in {}", build_dir)});
  };
  make_folder(tree::state_folder(build_dir));
  return {tree::state_folder(build_dir) / tree::k_lock_file, on_wait};
}

void run_plan(const settings::Settings& settings, const steps::Services& services,
              steps::ProjectState& project) {
  const auto plan_for = [&](const settings::Settings& current) {
    project.outcome.overview = report::overview_of(current);
    return plan::make_plan(current, tree::assess(current, os::environment()));
  };
  plan::Plan plan = plan_for(settings);
  std::set<plan::StepId> done;
  for (auto ready = plan.ready(done); !ready.empty(); ready = plan.ready(done)) {
    run_step(ready.front(), services, project);
    done.insert(ready.front().id);
    if (const auto changed = std::exchange(project.new_settings, {})) plan = plan_for(*changed);
  }
}

void run_session(const settings::Settings& settings, const steps::Refresh& refresh,
                 os::Channel channel, report::Outcome& outcome) {
  const Path& build_dir = settings.configuration.build_dir;
  const os::FileLock lock = lock_directory(build_dir);
  report::LogFile log(outcome.log = tree::state_folder(build_dir) / tree::k_log_file);
  for (const Notice& notice : settings.notices.all()) log.notice({}, notice);
  const auto console = report::make_console(channel, settings.work.verbose);

  std::optional<schedule::Server> server;
  const auto started_server = [&]() -> schedule::Server& {
    if (!server) server.emplace(settings.scheduling.cores, settings.scheduling.memory);
    return *server;
  };
  steps::Runner runner;
  steps::ProjectState project{refresh, outcome};
  try {
    run_plan(settings, {runner, {console.get(), &log}, os::is_terminal(channel), started_server},
             project);
  } catch (const std::exception& exception) {
    const Error error = as_error(exception);
    throw Error(error.exit_status(), format("{}\n  full log: {}", error.what(), outcome.log),
                error.hint(), error.place());
  }
}

}  // namespace gpubuild::run
