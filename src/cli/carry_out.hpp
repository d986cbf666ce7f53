// What the commands that have a plan share: running it, or showing it.
#pragma once

#include "gpubuild/cli/commands.hpp"
#include "gpubuild/driver/session.hpp"

namespace gpubuild::cli {

// Both return the exit status.
int carry_out(const options::Invocation& invocation, const run::Resolve& resolve,
              const run::OnStart& on_start);
// A stack's is one plan, in the order in which it can be pasted.
int print_plan(const options::Invocation& invocation,
               const std::function<settings::Settings(const options::Invocation&)>& resolve);

}  // namespace gpubuild::cli
