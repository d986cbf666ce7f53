#include "gpubuild/commands/commands.hpp"
#include "gpubuild/os/system.hpp"
#include "gpubuild/plan/plan.hpp"
#include "gpubuild/report/messages.hpp"
#include "gpubuild/run/session.hpp"
#include "gpubuild/settings/readiness.hpp"

namespace gpubuild::commands {

int build(const settings::Invocation& invocation) {
  const bool dry_run = invocation.has("dry_run");
  settings::Resolver resolver(invocation,
                              dry_run ? settings::Purpose::plan : settings::Purpose::build);
  settings::Settings settings = resolver.resolve();
  tree::check_ownership(resolver.build_dir(), resolver.source_dir(), invocation.top_file.name);

  std::vector<Error> problems;
  for (const settings::Check& check :
       check_readiness(resolver, settings, settings::Thoroughness::quick)) {
    append(problems, check.problems);
  }
  if (dry_run && !settings.no_architectures) {
    for (const Error& problem : std::exchange(problems, {}))
      settings.notices.warn(report::describe(problem));
  }
  report::print_notices(settings.notices);
  for (const Error& problem : problems) report::print_error(problem);
  if (!problems.empty()) return k_exit_host;

  if (dry_run) {
    const plan::Plan plan = plan::make_plan(settings, tree::assess(settings, os::environment()));
    print(invocation.has("json") ? plan_json(plan, settings.notices) : plan_script(plan));
  } else {
    run::run_session(settings, invocation.has("json"));
  }
  return 0;
}

}  // namespace gpubuild::commands
