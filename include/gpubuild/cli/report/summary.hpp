// The first and the last words of a run.
#pragma once

#include "gpubuild/driver/report/outcome.hpp"

namespace gpubuild::report {

std::string opening_line(const settings::Settings& settings, os::Channel channel);
std::string summary(const Outcome& outcome, os::Channel channel);
Json outcome_json(const Outcome& outcome);

}  // namespace gpubuild::report
