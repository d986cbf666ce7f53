// A run as the user watches it: one live status line on a terminal, plain lines anywhere else.
#pragma once

#include <memory>

#include "gpubuild/os/terminal.hpp"
#include "gpubuild/report/events.hpp"

namespace gpubuild::report {

std::unique_ptr<Observer> make_console(os::Channel channel, bool verbose);

}  // namespace gpubuild::report
