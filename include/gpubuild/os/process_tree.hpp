// Other processes, seen from outside. Where the system does not tell, the answers are empty.
#pragma once

#include <set>

#include "gpubuild/os/process.hpp"

namespace gpubuild::os {

ProcessId current_process();
ProcessId parent_process();
ProcessId parent_of(ProcessId process);
bool is_running(ProcessId process);
int64_t resident_bytes(ProcessId process);
// The most memory that any one process had among those that this one has waited for, or they have.
int64_t largest_finished_child();
// Children, their children and so on, parents first; without `left_out` and what is below those.
std::vector<ProcessId> descendants(ProcessId process, const std::set<ProcessId>& left_out = {});
// Ends the process and its descendants at once, without letting them clean up.
void kill_tree(ProcessId process);

}  // namespace gpubuild::os
