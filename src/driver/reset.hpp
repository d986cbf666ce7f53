// The warnings before compiled work is thrown away that the user did not ask to lose. On a terminal
// they wait, so that Ctrl-C can save it.
#pragma once

#include "gpubuild/driver/execution.hpp"

namespace gpubuild::steps {

void warn_of_reset(const settings::Settings& settings, const builddir::Staleness& staleness,
                   Execution& execution);
// Call after a configure.
void warn_of_new_commands(const settings::Settings& settings, const std::string& reason,
                          Execution& execution);

}  // namespace gpubuild::steps
