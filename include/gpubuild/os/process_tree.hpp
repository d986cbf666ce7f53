// Other processes, seen from outside. Where the system does not tell, the answers are empty.
#pragma once

#include "gpubuild/os/process.hpp"

namespace gpubuild::os {

ProcessId current_process();
// Children, their children and so on, parents first.
std::vector<ProcessId> descendants(ProcessId process);
// Ends the process and its descendants at once, without letting them clean up.
void kill_tree(ProcessId process);

}  // namespace gpubuild::os
