// The step that runs CMake, as often as it takes to fit the project to what was asked for.
#pragma once

#include "gpubuild/report/unused_variables.hpp"
#include "gpubuild/run/runner.hpp"
#include "gpubuild/run/session.hpp"

namespace gpubuild::run {

// Replaces `settings` by those that CMake last ran with, and records the result. `unused` must be
// one of the runner's observers.
void run_configure_step(const plan::Step& step, settings::Settings& settings,
                        const Refresh& refresh, Runner& runner, report::UnusedVariables& unused);

// Throws the objection, or only warns of it under --no-target-check.
void raise_objection(const Error& objection, const settings::Settings& settings, Runner& runner);

}  // namespace gpubuild::run
