// Other processes, seen from outside. Where the system does not tell, the answers are empty.
#pragma once

#include <set>

#include "gpubuild/base/os/process.hpp"

namespace gpubuild::os {

ProcessId current_process();
ProcessId parent_process();
ProcessId parent_of(ProcessId process);
bool is_running(ProcessId process);

struct Usage {
  int64_t bytes = 0;       // resident
  double cpu_seconds = 0;  // including reaped children, where the system reports them
};
Usage usage_of(ProcessId process);
// The usage of all the descendants together.
Usage usage_below(ProcessId process, const std::set<ProcessId>& left_out = {});

// The peak memory of the largest single process among our finished descendants.
int64_t largest_finished_child();
// Children, their children and so on, parents first; without `left_out` and what is below those.
std::vector<ProcessId> descendants(ProcessId process, const std::set<ProcessId>& left_out = {});
// Ends the process and its descendants at once, without letting them clean up.
void kill_tree(ProcessId process);

// How many descriptors a process may have, and how many more processes this user may start. Neither
// is counted beyond `enough`, and the first is raised to that where it can be.
int64_t descriptor_limit(int64_t enough);
int64_t spare_processes(int64_t enough);

}  // namespace gpubuild::os
