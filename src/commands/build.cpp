#include "gpubuild/commands/commands.hpp"
#include "gpubuild/doctor/readiness.hpp"
#include "gpubuild/options/last_run.hpp"
#include "gpubuild/os/system.hpp"
#include "gpubuild/plan/plan.hpp"
#include "gpubuild/report/ci.hpp"
#include "gpubuild/report/messages.hpp"
#include "gpubuild/run/session.hpp"
#include "gpubuild/tree/generators.hpp"

namespace gpubuild::commands {
namespace {

// The last is thrown, so that one place decides how the run ends.
void refuse(const Notices& notices, std::vector<Error> problems) {
  report::print_notices(notices);
  const Error last = problems.back();
  problems.pop_back();
  for (const Error& problem : problems) report::print_error(problem);
  throw Error(last);
}

// An earlier job count is only kept for a command that has finished: after running out of memory,
// a lower -j must reach it.
settings::Settings resolve_with_jobs(settings::Resolver& resolver) {
  settings::Settings settings = resolver.resolve();
  if (!settings.kept_jobs ||
      tree::has_finished_command_taking(resolver.build_dir(), *settings.kept_jobs)) {
    return settings;
  }
  project::Findings findings = settings.findings;
  findings.jobs.reset();
  return settings::Resolver(resolver.invocation(), resolver.purpose(), findings).resolve();
}

// `has_installed`: the dependencies have been seen to, so what is missing now stays missing.
settings::Settings ready_settings(settings::Resolver&& resolver, bool has_installed) {
  settings::Settings settings = resolve_with_jobs(resolver);
  if (!settings.skip.empty()) return settings;
  tree::check_ownership(resolver.build_dir(), resolver.source_dir(), resolver.project_name());
  if (settings.work.installs_dependencies() && !has_installed) return settings;
  if (settings.goal.host_problem) settings.no_architectures.reset();
  if (const auto problems = doctor::quick_problems(resolver, settings); !problems.empty())
    refuse(settings.notices, problems);
  return settings;
}

void build_for_real(const settings::Invocation& invocation, os::Channel channel,
                    report::Outcome& outcome) {
  const settings::Settings settings = ready_settings({invocation, settings::Purpose::build}, false);
  report::print_notices(settings.notices);
  if (!settings.skip.empty())
    return report::print_notice({Notice::Level::note, "nothing is built: " + settings.skip});
  options::remember_run(invocation);
  report::print_text(channel, report::opening_line(settings, channel));
  const auto refresh = [&](const project::Findings& findings) {
    return ready_settings({invocation, settings::Purpose::build, findings}, true);
  };
  run::run_session(settings, refresh, channel, outcome);
  report::print_text(channel, report::summary(outcome, channel));
}

}  // namespace

settings::Settings planned_settings(settings::Resolver& resolver) {
  settings::Settings settings = resolve_with_jobs(resolver);
  if (settings.skip.empty()) {
    tree::check_ownership(resolver.build_dir(), resolver.source_dir(), resolver.project_name());
    if (settings.no_architectures) refuse(settings.notices, {*settings.no_architectures});
    for (const Error& problem : doctor::quick_problems(resolver, settings))
      settings.notices.warn(report::describe(problem));
  }
  report::print_notices(settings.notices);
  return settings;
}

int build(const settings::Invocation& invocation) {
  const bool json = invocation.has("json");
  if (invocation.has("dry_run")) {
    settings::Resolver resolver(invocation, settings::Purpose::plan);
    const settings::Settings settings = planned_settings(resolver);
    const plan::Plan plan = plan::make_plan(settings, tree::assess(settings, os::environment()));
    print(json ? plan_json(plan, settings.notices)
               : report::defused(plan_script(plan, settings.system.family == "windows")));
    return 0;
  }

  report::Outcome outcome;
  try {
    build_for_real(invocation, json ? os::Channel::error : os::Channel::output, outcome);
  } catch (const std::exception& exception) {
    report::print_error(outcome.error.emplace(as_error(exception)));
  }
  report::write_step_summary(outcome);
  if (json) print(report::outcome_json(outcome));
  return outcome.exit_status();
}

}  // namespace gpubuild::commands
