#include <csignal>

#include <sys/resource.h>
#include <unistd.h>

#include "gpubuild/os/process_tree.hpp"
#include "gpubuild/util/format.hpp"

namespace gpubuild::os {
namespace {

// The state, the parent and so on. They follow the program's name, which may hold anything.
Words status_fields(ProcessId process) {
  const std::string stat = read_file(format("/proc/{}/stat", process)).value_or("");
  return split(std::string_view(stat).substr(stat.rfind(')') + 1));
}

// For kernels built without /proc/PID/task/TID/children.
std::vector<ProcessId> children_by_scanning(ProcessId process) {
  std::vector<ProcessId> found;
  for (const Path& entry : list_folder("/proc")) {
    const auto id = parse_integer(entry.filename().string());
    if (id && parent_of(*id) == process) found.push_back(*id);
  }
  return found;
}

std::vector<ProcessId> children(ProcessId process) {
  static const bool kernel_lists_them = path_exists("/proc/thread-self/children");
  if (!kernel_lists_them) return children_by_scanning(process);
  std::vector<ProcessId> found;
  for (const Path& thread : list_folder(format("/proc/{}/task", process))) {
    for (const std::string& word : split(read_file(thread / "children").value_or(""))) {
      if (const auto id = parse_integer(word)) found.push_back(*id);
    }
  }
  return found;
}

}  // namespace

ProcessId current_process() {
  return getpid();
}

ProcessId parent_process() {
  return getppid();
}

ProcessId parent_of(ProcessId process) {
  const Words fields = status_fields(process);
  return fields.size() > 1 ? parse_integer(fields[1]).value_or(0) : 0;
}

bool is_running(ProcessId process) {
  return kill(static_cast<pid_t>(process), 0) == 0;
}

int64_t resident_bytes(ProcessId process) {
  const Words pages = split(read_file(format("/proc/{}/statm", process)).value_or(""));
  return pages.size() > 1 ? parse_integer(pages[1]).value_or(0) * sysconf(_SC_PAGESIZE) : 0;
}

int64_t largest_finished_child() {
  rusage usage{};
  getrusage(RUSAGE_CHILDREN, &usage);
#ifdef __APPLE__
  return usage.ru_maxrss;
#else
  return int64_t{usage.ru_maxrss} * 1024;
#endif
}

std::vector<ProcessId> descendants(ProcessId process, const std::set<ProcessId>& left_out) {
  std::vector<ProcessId> found{process};
  for (size_t next = 0; next < found.size(); ++next) {
    for (const ProcessId child : children(found[next])) {
      if (!left_out.contains(child)) found.push_back(child);
    }
  }
  found.erase(found.begin());
  return found;
}

void kill_tree(ProcessId process) {
  // Each is stopped before its children are listed, so that none forks out of reach.
  std::vector<ProcessId> tree{process};
  for (size_t next = 0; next < tree.size(); ++next) {
    kill(static_cast<pid_t>(tree[next]), SIGSTOP);
    append(tree, children(tree[next]));
  }
  for (const ProcessId member : tree) kill(static_cast<pid_t>(member), SIGKILL);
}

}  // namespace gpubuild::os
