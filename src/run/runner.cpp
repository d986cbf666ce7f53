#include "gpubuild/run/runner.hpp"

#include "gpubuild/run/actions.hpp"

namespace gpubuild::run {

using Status = report::StepResult::Status;

Runner::Runner(std::vector<report::Observer*> observers) : m_observers(std::move(observers)) {
  m_observers.push_back(&m_first_error);
}

void Runner::run(const plan::Step& step, const Watch& watch) {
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
    execute(step, watch);
  } catch (const Error&) {
    finish(Status::failed);
    throw;
  }
  finish(Status::done);
}

void Runner::execute(const plan::Step& step, const Watch& watch) {
  const auto perform = [&](const Words& argv) {
    perform_action({argv.begin() + 2, argv.end()}, [&](std::string_view line) { say(line); });
  };
  for (const Words& argv : step.before) perform(argv);
  if (step.kind != plan::k_command) return perform(step.command.argv);

  os::Command command = step.command;
  command.env["NINJA_STATUS"] = "[%f/%t] ";  // the form that the console understands
  const os::Exit exit =
      os::run(command, {.on_output = [&](std::string_view text) { take_output(text); },
                        .on_tick =
                            [&] {
                              if (watch.on_tick) watch.on_tick();
                              for (auto* observer : m_observers) observer->tick(watch.probe);
                            }});
  if (exit.ok()) return;
  if (!m_unfinished_line.empty()) take_output("\n");
  std::string message = format("the {} step failed ({})", step.name, exit.describe());
  for (const std::string& line : m_first_error.lines()) message += "\n  " + line;
  throw failure(message);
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
    say(m_unfinished_line.append(text.substr(0, end)));
    m_unfinished_line.clear();
  }
  if (m_unfinished_line.append(text).size() > k_longest_line) take_output("\n");
}

}  // namespace gpubuild::run
