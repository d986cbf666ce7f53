#include "carry_out.hpp"

#include "gpubuild/base/os/system.hpp"
#include "gpubuild/builddir/update.hpp"
#include "gpubuild/cli/report/console.hpp"
#include "gpubuild/cli/report/kernels.hpp"
#include "gpubuild/cli/report/messages.hpp"
#include "gpubuild/cli/report/summary.hpp"
#include "gpubuild/driver/plan.hpp"

namespace gpubuild::cli {
namespace {

class ConsoleAndLog : public driver::Display {
public:
  ConsoleAndLog(os::Channel channel, const OnStart& on_start)
      : m_channel(channel), m_on_start(on_start) {}

  bool is_on_terminal() const override { return os::is_terminal(m_channel); }
  void complain(const Error& error) override { report::print_error(error); }

  void announce(const settings::Settings& settings) override {
    report::print_text(m_channel, report::opening_line(settings, m_channel));
  }

  std::vector<report::Observer*> open(const Path& home, const Path& log, bool verbose) override {
    report::LogFile& file = m_log.emplace(log);
    for (const auto& [member, notice] : m_unlogged) file.notice({member}, notice);
    m_console = report::make_console(m_channel, verbose);
    m_on_start(home);
    return {m_console.get(), &file};
  }

  void tell(const std::string& member, const Notice& notice) override {
    report::print_notice(report::about_member(member, notice));
    if (m_log) return m_log->notice({member}, notice);
    m_unlogged.emplace_back(member, notice);
  }

private:
  os::Channel m_channel;
  const OnStart& m_on_start;
  std::optional<report::LogFile> m_log;
  std::unique_ptr<report::Observer> m_console;
  std::vector<std::pair<std::string, Notice>> m_unlogged;
};

}  // namespace

int carry_out(const options::Invocation& invocation, const driver::Resolve& resolve,
              const OnStart& on_start) {
  const bool as_json = invocation.has("json");
  const os::Channel channel = as_json ? os::Channel::error : os::Channel::output;
  report::Outcome outcome;
  try {
    stack::Stack stack(invocation, settings::Purpose::build);
    if (stack.has_members()) report::print_notices(invocation.notices);
    ConsoleAndLog display(channel, on_start);
    driver::run_session(stack, resolve, display, outcome);
  } catch (const std::exception& exception) {
    outcome.error = as_error(exception);
  }
  if (!as_json && !outcome.files.empty()) {
    const report::TableStyle style{channel, static_cast<size_t>(report::text_width(channel, 200)),
                                   invocation.has("verbose")};
    report::print_text(channel, report::describe_files(outcome.files, style));
  }
  if (outcome.error) report::print_error(*outcome.error);
  if (!outcome.error && !outcome.log.empty())
    report::print_text(channel, report::summary(outcome, channel));
  report::write_step_summary(outcome);
  if (as_json) print(json_text(report::outcome_json(outcome)));
  return outcome.exit_status();
}

int print_plan(const options::Invocation& invocation,
               const std::function<settings::Settings(const options::Invocation&)>& resolve) {
  const stack::Stack stack(invocation, settings::Purpose::plan);
  driver::Plan whole;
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
    const driver::Plan own = driver::make_plan(
        settings, settings.work.only_tests ? builddir::Actions()
                                           : builddir::assess(settings, os::environment()).actions);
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
