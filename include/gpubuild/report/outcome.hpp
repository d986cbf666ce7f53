// How a run began and ended, for people and for pipelines.
#pragma once

#include "gpubuild/os/terminal.hpp"
#include "gpubuild/report/events.hpp"

namespace gpubuild::report {

struct Outcome {
  plan::Plan plan;
  Path log;
  int exit_status = 0;
  std::vector<StepResult> steps;
};

// What is about to be built.
std::string opening_line(const settings::Settings& settings, os::Channel channel);
std::string summary(const Outcome& outcome, os::Channel channel);
std::string outcome_json(const Outcome& outcome);

}  // namespace gpubuild::report
