// The system's package manager.
#pragma once

#include "gpubuild/host/os_release.hpp"

namespace gpubuild::host {

// The command that installs the program here, as advice to the user.
std::string install_advice(const System& system, const std::string& program);

}  // namespace gpubuild::host
