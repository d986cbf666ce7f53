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
  stack::Stack stack(invocation, settings::Purpose::build);
  if (stack.has_members()) report::print_notices(invocation.notices);
  const auto resolve = [](const auto& project, const std::optional<project::Findings>& findings) {
    return findings ? ready_settings({project, settings::Purpose::build, *findings}, true)
                    : ready_settings({project, settings::Purpose::build}, false);
  };
  run::run_session(
      stack, resolve, [&] { options::remember_run(invocation); }, channel, outcome);
  if (!outcome.log.empty()) report::print_text(channel, report::summary(outcome, channel));
}

// A stack's is one plan, in the order in which it can be pasted.
void print_plan(const settings::Invocation& invocation) {
  const stack::Stack stack(invocation, settings::Purpose::plan);
  plan::Plan whole;
  Notices notices;
  Json members = Json::array();
  bool is_windows = false;
  if (stack.has_members()) {
    report::print_notices(invocation.notices);
    whole.overview = {.preset = invocation.preset.name,
                      .source_dir = invocation.source_dir,
                      .build_dir = stack.home()};
  }
  for (const options::Invocation* project : stack.projects()) {
    settings::Resolver resolver(*project, settings::Purpose::plan);
    const settings::Settings settings =
        at_place(project->membership.name, [&] { return planned_settings(resolver); });
    const plan::Plan own = plan::make_plan(settings, tree::assess(settings, os::environment()));
    stack.has_members() ? whole.add_member(own) : void(whole = own);
    notices.add(settings.notices);
    is_windows = settings.system.family == "windows";
    members.push_back({{"name", settings.membership.name}, {"needs", settings.membership.needs}});
    members.back().update(plan_json(own, settings.notices));
    for (const char* key : {"schema", "steps"}) members.back().erase(key);
  }
  if (!invocation.has("json")) return print(report::defused(plan_script(whole, is_windows)));
  Json json = plan_json(whole, notices);
  if (stack.has_members()) json["members"] = members;
  print(json_text(json));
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
  for (const Notice& notice : settings.notices.all())
    report::print_notice(report::about_member(settings.membership.name, notice));
  return settings;
}

int build(const settings::Invocation& invocation) {
  const bool json = invocation.has("json");
  if (invocation.has("dry_run")) {
    print_plan(invocation);
    return 0;
  }

  report::Outcome outcome;
  try {
    build_for_real(invocation, json ? os::Channel::error : os::Channel::output, outcome);
  } catch (const std::exception& exception) {
    report::print_error(outcome.error.emplace(as_error(exception)));
  }
  report::write_step_summary(outcome);
  if (json) print(json_text(report::outcome_json(outcome)));
  return outcome.exit_status();
}

}  // namespace gpubuild::commands
