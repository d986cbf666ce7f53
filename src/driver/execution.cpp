#include "execution.hpp"

#include "gpubuild/base/os/system.hpp"
#include "gpubuild/base/secrets.hpp"
#include "gpubuild/driver/actions.hpp"
#include "gpubuild/driver/report/cause.hpp"

namespace gpubuild::driver {
namespace {

class LineSplitter {
public:
  explicit LineSplitter(Say on_line) : m_on_line(std::move(on_line)) {}

  void take(std::string_view text) {
    constexpr size_t k_longest_line = 1 << 20;
    m_quiet_ticks = 0;
    for (size_t end = 0; (end = text.find('\n')) != std::string_view::npos;
         text.remove_prefix(end + 1)) {
      std::string line = os::decoded(std::exchange(m_unfinished, {}).append(text.substr(0, end)));
      if (line.ends_with('\r')) line.pop_back();
      m_on_line(line);
    }
    if (m_unfinished.append(text).size() > k_longest_line) finish();
  }

  void finish() {
    if (!m_unfinished.empty()) take("\n");
  }

  // Call at each tick. Empty unless a line has stood unfinished since the one before.
  std::string_view stalled_line() {
    return ++m_quiet_ticks == 2 ? m_unfinished : std::string_view();
  }

private:
  Say m_on_line;
  std::string m_unfinished;
  int64_t m_quiet_ticks = 0;
};

}  // namespace

void Execution::execute(const Step& step) {
  for (const Action& action : step.before) perform(action);
  execute(step.command, {});
  for (const Action& action : step.after) perform(action);
}

Error Execution::failure_of(os::Exit exit, const Options& options) const {
  std::string message = format("the {} step failed ({})", m_step.name, exit.describe());
  Words fixes;
  std::vector<report::Cause> causes = options.lists_every_error
                                          ? report::find_all_causes(m_output)
                                          : std::vector{report::find_cause(m_output)};
  for (const char* log : {"CMakeConfigureLog.yaml", "CMakeError.log"}) {
    const auto text = m_step.name == "configure" ? read_file(m_setup.build_dir / "CMakeFiles" / log)
                                                 : std::nullopt;
    if (const auto real = report::cause_behind_threads(causes[0], text.value_or("")))
      causes = {*real};
  }
  for (const report::Cause& cause : causes) {
    for (const std::string& line : cause.lines) message += "\n  " + line;
    if (!cause.fix.empty()) append_new(fixes, cause.fix);
  }
  return failure(message, join(fixes, "; "));
}

void Execution::perform(const Action& action) {
  driver::perform(action, sayer());
}

void Execution::execute(os::Command command, const Options& options) {
  m_output.clear();
  command.env["NINJA_STATUS"] = "[%f/%t] ";  // the form that the console understands
  std::optional<schedule::Turn> turn;
  if (m_overlaps && !options.schedules_itself) {
    turn.emplace(m_services.server(), m_setup, format("<{}>", m_step.name));
    if (!turn->was_given()) throw Stopped();
  }
  LineSplitter splitter(options.on_line ? options.on_line : sayer());
  const auto on_output = [&](std::string_view text) {
    splitter.take(text);
    tick(options.probe);
  };
  const auto on_tick = [&] {
    if (options.on_tick) options.on_tick();
    if (const std::string_view text = splitter.stalled_line(); !text.empty()) {
      for (auto* observer : m_services.observers) observer->unfinished_line(m_step, redacted(text));
    }
    tick(options.probe);
  };
  const os::Exit exit =
      os::run(command, {.on_output = on_output,
                        .on_start =
                            [&](os::ProcessId process) {
                              if (turn) turn->attach(process);
                            },
                        .on_tick = on_tick,
                        .shares_input = options.is_interactive,
                        .wants_terminal = options.is_interactive && m_services.is_on_terminal,
                        .is_guarded = true});
  if (turn) outcome().timeline.add(turn->finish(exit.ok()));
  splitter.finish();
  if (options.on_exit) options.on_exit();
  if (!exit.ok()) throw failure_of(exit, options);
}

os::Captured Execution::capture(const os::Command& command) {
  os::Captured answer;
  const auto keep = [&](std::string_view text) { answer.keep(text); };
  answer.exit =
      os::run(command, {.on_output = keep, .on_tick = [&] { tick({}); }, .is_guarded = true});
  return answer;
}

void Execution::tick(const report::ActivityProbe& probe) {
  const report::ActivityProbe of_others = [&](int64_t unfinished) {
    return m_services.server().scheduler().activity(unfinished);
  };
  for (auto* observer : m_services.observers) observer->tick(m_overlaps ? of_others : probe);
}

void Execution::tell(const Notice& notice) {
  for (auto* observer : m_services.observers)
    observer->notice(m_step, {notice.level, redacted(notice.text)});
}

void Execution::say(std::string_view line) {
  const std::string shown = redacted(line);
  report::keep_for_causes(m_output, shown);
  for (auto* observer : m_services.observers) observer->output(m_step, shown);
}

void raise_objection(const Error& objection, const settings::Settings& settings,
                     Execution& execution) {
  const std::string& place = objection.place();
  if (settings.work.checks_targets)
    throw failure(objection.what(), objection.hint() + "; --no-target-check goes on regardless")
        .at(place);
  execution.warn(place + (place.empty() ? "" : ": ") + objection.what());
}

}  // namespace gpubuild::driver
