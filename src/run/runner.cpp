#include "gpubuild/run/runner.hpp"

#include "gpubuild/os/system.hpp"
#include "gpubuild/run/actions.hpp"

namespace gpubuild::run {

using Status = report::StepResult::Status;

Runner::Runner(std::vector<report::Observer*> observers, std::vector<report::StepResult>& results)
    : m_observers(std::move(observers)), m_results(results) {
  m_observers.push_back(&m_cause_finder);
}

void Runner::run(const plan::Step& step, const Watch& watch) {
  run_as(step, [&] { execute(step, watch); });
}

void Runner::run_as(const plan::Step& step, const std::function<void()>& work) {
  const auto started = std::chrono::steady_clock::now();
  const auto finish = [&](Status status) {
    if (!m_unfinished_line.empty()) take_output("\n");
    m_results.push_back(
        {step.name, status,
         std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count()});
    for (auto* observer : m_observers) observer->step_finished(m_results.back());
  };
  if (!step.skip.empty()) return finish(Status::skipped);

  for (auto* observer : m_observers) observer->step_started(step);
  try {
    work();
  } catch (const Error&) {
    finish(Status::failed);
    throw;
  }
  finish(Status::done);
}

void Runner::execute(const plan::Step& step, const Watch& watch) {
  const auto perform = [&](const std::vector<Words>& actions) {
    for (const Words& argv : actions)
      perform_action({argv.begin() + 2, argv.end()}, [&](std::string_view line) { say(line); });
  };
  if (step.kind != plan::k_command) return perform({step.command.argv});

  m_cause_finder.step_started(step);
  os::Command command = step.command;
  perform(step.before);
  os::Exit exit = run_command(command, watch);
  for (auto next = step.alternatives.begin(); !exit.ok() && next != step.alternatives.end();
       ++next) {
    tell({Notice::Level::note,
          format("the {} step failed; trying the preset's next choice", step.name)});
    command.argv = *next;
    perform(step.before);
    exit = run_command(command, watch);
  }
  if (!exit.ok()) {
    std::string message = format("the {} step failed ({})", step.name, exit.describe());
    const report::Cause cause = m_cause_finder.cause();
    for (const std::string& line : cause.lines) message += "\n  " + line;
    throw failure(message, cause.fix);
  }
  perform(step.after);
}

os::Exit Runner::run_command(os::Command command, const Watch& watch) {
  command.env["NINJA_STATUS"] = "[%f/%t] ";  // the form that the console understands

  const os::Exit exit =
      os::run(command, {.on_output = [&](std::string_view text) { take_output(text); },
                        .on_tick = [&] { tick(watch); }});
  if (!m_unfinished_line.empty()) take_output("\n");
  return exit;
}

void Runner::tick(const Watch& watch) {
  if (watch.on_tick) watch.on_tick();
  for (auto* observer : m_observers) observer->tick(watch.probe);
}

void Runner::tell(const Notice& notice) {
  for (auto* observer : m_observers) observer->notice(notice);
}

void Runner::say(std::string_view line) {
  if (line.ends_with('\r')) line.remove_suffix(1);
  for (auto* observer : m_observers) observer->output(line);
}

void Runner::take_output(std::string_view text) {
  constexpr size_t k_longest_line = 1 << 20;
  for (size_t end = 0; (end = text.find('\n')) != std::string_view::npos;
       text.remove_prefix(end + 1)) {
    say(os::decoded(m_unfinished_line.append(text.substr(0, end))));
    m_unfinished_line.clear();
  }
  if (m_unfinished_line.append(text).size() > k_longest_line) take_output("\n");
}

}  // namespace gpubuild::run
