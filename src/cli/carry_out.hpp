// What the commands that have a plan share: running it, or showing it.
#pragma once

#include "gpubuild/cli/commands.hpp"
#include "gpubuild/driver/session.hpp"

namespace gpubuild::cli {

// Gets the run's directory once that is locked. It is not called if there is nothing to do.
using OnStart = std::function<void(const Path& home)>;

// Both return the exit status.
int carry_out(const options::Invocation& invocation, const driver::Resolve& resolve,
              const OnStart& on_start);
// A stack is printed as one plan, in the order in which it can be pasted.
int print_plan(const options::Invocation& invocation,
               const std::function<settings::Settings(const options::Invocation&)>& resolve);

}  // namespace gpubuild::cli
