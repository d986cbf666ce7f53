#include "carry_out.hpp"
#include "gpubuild/builddir/update.hpp"
#include "gpubuild/cli/doctor/readiness.hpp"
#include "gpubuild/cli/report/messages.hpp"
#include "gpubuild/compiler/variant.hpp"
#include "gpubuild/config/options/last_run.hpp"

namespace gpubuild::cli {
namespace {

// Prints the problems but the last, which is thrown, so that one place decides how the run ends.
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
      builddir::keeps_command_with_jobs(resolver.build_dir(),
                                        builddir::assess(settings, os::environment()).actions)) {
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
  builddir::check_ownership(resolver.build_dir(), resolver.source_dir(), resolver.project_name());
  if (settings.work.installs_dependencies() && !has_installed) return settings;
  if (settings.request.host_problem) settings.no_architectures.reset();
  if (const auto problems = doctor::quick_problems(resolver, settings); !problems.empty())
    refuse(settings.notices, problems);
  return settings;
}

void refuse_file_options(const options::Invocation& invocation) {
  if (!invocation.passed_on.empty()) {
    throw usage_error("the flags after -- are for one compile, and no --file names it",
                      "add --file SOURCE; or, for the whole build, use -D or --cmake-arg");
  }
  for (const preset::CoreOption option : {preset::CoreOption("resources"), {"asm"}}) {
    if (invocation.has(option)) {
      throw usage_error(format("{} needs a source", invocation.typed(option)->origin.text),
                        "add --file SOURCE");
    }
  }
}

}  // namespace

settings::Resolver resolver_for(const options::Invocation& invocation, settings::Purpose purpose) {
  if (invocation.has("fresh")) return {invocation, purpose, {}};
  const Path build_dir = settings::Resolver(invocation, purpose, {}).build_dir();
  return {invocation, purpose, builddir::read_state(build_dir)->findings};
}

settings::Settings planned_settings(settings::Resolver& resolver) {
  settings::Settings settings = resolve_with_jobs(resolver);
  if (settings.skip.empty()) {
    builddir::check_ownership(resolver.build_dir(), resolver.source_dir(), resolver.project_name());
    if (settings.no_architectures) refuse(settings.notices, {*settings.no_architectures});
    for (const Error& problem : doctor::quick_problems(resolver, settings))
      settings.notices.warn(report::describe(problem));
  }
  for (const Notice& notice : settings.notices.all())
    report::print_notice(report::about_member(settings.membership.name, notice));
  return settings;
}

int build(const options::Invocation& invocation) {
  if (!invocation.has("file")) refuse_file_options(invocation);
  // The flags after "--" are for the sources of --file, whichever members have them.
  const auto with_file_flags = [&](settings::Settings settings) {
    settings.work.file_flags = compiler::anchored_flags(invocation.passed_on);
    return settings;
  };
  const auto plan = [&](const options::Invocation& project) {
    settings::Resolver resolver = resolver_for(project, settings::Purpose::plan);
    return with_file_flags(planned_settings(resolver));
  };
  const auto resolve = [&](const auto& project, const std::optional<project::Findings>& findings) {
    return with_file_flags(
        findings ? ready_settings({project, settings::Purpose::build, *findings}, true)
                 : ready_settings(resolver_for(project, settings::Purpose::build), false));
  };
  if (invocation.has("dry_run")) return print_plan(invocation, plan);
  return carry_out(invocation, resolve,
                   [&](const Path& home) { options::remember_run(invocation, home); });
}

}  // namespace gpubuild::cli
