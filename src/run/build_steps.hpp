// The two steps that run the build tool.
#pragma once

#include "gpubuild/report/outcome.hpp"
#include "gpubuild/run/runner.hpp"

namespace gpubuild::run {

// Has the cluster compile what `build` would miss in the cache. The hits are counted in the
// outcome.
void run_distribute_step(const plan::Step& step, const plan::Step& build,
                         const settings::Settings& settings, Runner& runner,
                         report::Outcome& outcome);

// Fills in the outcome's timeline and cache figures, also when it throws.
void run_build_step(plan::Step step, const settings::Settings& settings, Runner& runner,
                    report::Outcome& outcome);

}  // namespace gpubuild::run
