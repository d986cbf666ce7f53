// Runs steps and tells the observers what happens.
#pragma once

#include "gpubuild/report/cause.hpp"

namespace gpubuild::run {

class Runner {
public:
  // The observers must outlive the runner. Each step's result is added to `results`.
  Runner(std::vector<report::Observer*> observers, std::vector<report::StepResult>& results);

  struct Watch {
    std::function<void()> on_tick;
    report::ActivityProbe probe;
  };

  // Throws a failure that quotes the step's first real error, or an Error for an interruption.
  void run(const plan::Step& step, const Watch& watch = {});
  // A step whose work the caller does, with the members below.
  void run_as(const plan::Step& step, const std::function<void()>& work);

  // Runs the step's commands, and throws as `run` does.
  void execute(const plan::Step& step, const Watch& watch = {});
  void tell(const Notice& notice);
  void say(std::string_view line);
  void tick(const Watch& watch);

private:
  os::Exit run_command(os::Command command, const Watch& watch);
  void take_output(std::string_view text);

  std::vector<report::Observer*> m_observers;
  report::CauseFinder m_cause_finder;
  std::string m_unfinished_line;
  std::vector<report::StepResult>& m_results;
};

}  // namespace gpubuild::run
