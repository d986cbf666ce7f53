#include "carry_out.hpp"

#include "gpubuild/base/os/system.hpp"
#include "gpubuild/cli/report/messages.hpp"
#include "gpubuild/driver/plan.hpp"

namespace gpubuild::cli {

int carry_out(const options::Invocation& invocation, const run::Resolve& resolve,
              const run::OnStart& on_start) {
  const bool as_json = invocation.has("json");
  const os::Channel channel = as_json ? os::Channel::error : os::Channel::output;
  report::Outcome outcome;
  try {
    stack::Stack stack(invocation, settings::Purpose::build);
    if (stack.has_members()) report::print_notices(invocation.notices);
    run::run_session(stack, resolve, on_start, channel, outcome);
    if (!outcome.log.empty()) report::print_text(channel, report::summary(outcome, channel));
  } catch (const std::exception& exception) {
    report::print_error(outcome.error.emplace(as_error(exception)));
  }
  report::write_step_summary(outcome);
  if (as_json) print(json_text(report::outcome_json(outcome)));
  return outcome.exit_status();
}

int print_plan(const options::Invocation& invocation,
               const std::function<settings::Settings(const options::Invocation&)>& resolve) {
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
    const settings::Settings settings =
        at_place(project->membership.name, [&] { return resolve(*project); });
    const plan::Plan own = plan::make_plan(settings, builddir::assess(settings, os::environment()));
    stack.has_members() ? whole.add_member(own) : void(whole = own);
    notices.add(settings.notices);
    is_windows = settings.system.family == "windows";
    members.push_back({{"name", settings.membership.name}, {"needs", settings.membership.needs}});
    members.back().update(plan_json(own, settings.notices));
    for (const char* key : {"schema", "steps"}) members.back().erase(key);
  }
  if (!invocation.has("json")) {
    print(report::defused(plan_script(whole, is_windows)));
    return 0;
  }
  Json json = plan_json(whole, notices);
  if (stack.has_members()) json["members"] = members;
  print(json_text(json));
  return 0;
}

}  // namespace gpubuild::cli
