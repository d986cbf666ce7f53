#include "gpubuild/base/os/process_tree.hpp"
#include "handle_windows.hpp"
// After windows.h.
#include <psapi.h>
#include <tlhelp32.h>

namespace gpubuild::os {
namespace {

using Parents = std::map<ProcessId, ProcessId>;

OwnedHandle open_process(ProcessId process, DWORD access = PROCESS_QUERY_LIMITED_INFORMATION) {
  return owned(OpenProcess(access, FALSE, static_cast<DWORD>(process)));
}

// Returns 0 if Windows does not tell.
uint64_t start_time(ProcessId process) {
  FILETIME created{};
  FILETIME unused{};
  GetProcessTimes(open_process(process).get(), &created, &unused, &unused, &unused);
  return as_number(created);
}

Parents list_processes() {
  Parents parents;
  const OwnedHandle snapshot = owned(CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0));
  PROCESSENTRY32W entry{.dwSize = sizeof entry};
  for (BOOL found = Process32FirstW(snapshot.get(), &entry); found != 0;
       found = Process32NextW(snapshot.get(), &entry))
    parents[entry.th32ProcessID] = entry.th32ParentProcessID;
  return parents;
}

// Windows lists all processes or none, which takes milliseconds, and one sample asks for every job.
Parents recent_processes() {
  constexpr std::chrono::milliseconds k_longest_use{30};
  static Parents parents;
  static std::chrono::steady_clock::time_point expiry;
  if (std::chrono::steady_clock::now() >= expiry) {
    parents = list_processes();
    expiry = std::chrono::steady_clock::now() + k_longest_use;
  }
  return parents;
}

// An orphan keeps the number of its parent, which a younger process may have been given since.
bool is_real_parent(ProcessId parent, ProcessId child) {
  const uint64_t earlier = start_time(parent);
  return parent != child && earlier != 0 && earlier <= start_time(child);
}

std::vector<ProcessId> tree_of(ProcessId process, Parents parents,
                               const std::set<ProcessId>& left_out) {
  std::vector<ProcessId> found{process};
  for (size_t next = 0; next < found.size(); ++next) {
    parents.erase(found[next]);
    for (const auto& [child, parent] : parents) {
      if (parent == found[next] && !left_out.contains(child) && is_real_parent(parent, child))
        found.push_back(child);
    }
  }
  return found;
}

}  // namespace

ProcessId current_process() {
  return GetCurrentProcessId();
}

ProcessId parent_process() {
  return parent_of(current_process());
}

ProcessId parent_of(ProcessId process) {
  Parents parents = recent_processes();
  if (!parents.contains(process)) parents = list_processes();
  return is_real_parent(parents[process], process) ? parents[process] : 0;
}

bool is_running(ProcessId process) {
  return WaitForSingleObject(open_process(process, SYNCHRONIZE).get(), 0) == WAIT_TIMEOUT;
}

Usage usage_of(ProcessId process) {
  constexpr double k_ticks_per_second = 1e7;
  const OwnedHandle handle = open_process(process);
  PROCESS_MEMORY_COUNTERS counters{};
  GetProcessMemoryInfo(handle.get(), &counters, sizeof counters);
  FILETIME unused{};
  FILETIME kernel{};
  FILETIME user{};
  GetProcessTimes(handle.get(), &unused, &unused, &kernel, &user);
  return {static_cast<int64_t>(counters.WorkingSetSize),
          static_cast<double>(as_number(kernel) + as_number(user)) / k_ticks_per_second};
}

int64_t largest_finished_child() {
  return 0;
}

std::vector<ProcessId> descendants(ProcessId process, const std::set<ProcessId>& left_out) {
  const std::vector<ProcessId> tree = tree_of(process, recent_processes(), left_out);
  return {tree.begin() + 1, tree.end()};
}

void kill_tree(ProcessId process) {
  for (const ProcessId member : tree_of(process, list_processes(), {}))
    TerminateProcess(open_process(member, PROCESS_TERMINATE).get(), k_exit_signal + k_kill_signal);
}

int64_t descriptor_limit(int64_t enough) {
  return enough;
}

int64_t spare_processes(int64_t enough) {
  return enough;
}

}  // namespace gpubuild::os
