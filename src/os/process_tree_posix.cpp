#include <csignal>

#include <unistd.h>

#include "gpubuild/os/process_tree.hpp"
#include "gpubuild/util/format.hpp"

namespace gpubuild::os {
namespace {

// For kernels built without /proc/PID/task/TID/children.
std::vector<ProcessId> children_by_scanning(ProcessId process) {
  std::vector<ProcessId> found;
  for (const Path& entry : list_folder("/proc")) {
    const auto id = parse_integer(entry.filename().string());
    if (!id) continue;
    const std::string stat = read_file(entry / "stat").value_or("");
    const Words fields = split(std::string_view(stat).substr(stat.rfind(')') + 1));
    if (fields.size() > 1 && parse_integer(fields[1]) == process) found.push_back(*id);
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

std::vector<ProcessId> descendants(ProcessId process) {
  std::vector<ProcessId> found = children(process);
  for (size_t next = 0; next < found.size(); ++next) append(found, children(found[next]));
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
