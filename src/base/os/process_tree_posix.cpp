#include <csignal>

#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "gpubuild/base/format.hpp"
#include "gpubuild/base/os/process_tree.hpp"

namespace gpubuild::os {
namespace {

// The fields of /proc/PID/stat from the state on. The program's name before them may hold spaces.
Words status_fields(ProcessId process) {
  const std::string stat = read_file(format("/proc/{}/stat", process)).value_or("");
  return split(std::string_view(stat).substr(stat.rfind(')') + 1));
}

int64_t number_at(const Words& fields, size_t index) {
  return index < fields.size() ? parse_integer(fields[index]).value_or(0) : 0;
}

int64_t soft_limit(decltype(RLIMIT_NOFILE) resource) {
  rlimit limit{};
  getrlimit(resource, &limit);
  return static_cast<int64_t>(std::min<rlim_t>(limit.rlim_cur, INT32_MAX));
}

// Finds the children on a kernel that was built without /proc/PID/task/TID/children.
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
  return number_at(status_fields(process), 1);
}

bool is_running(ProcessId process) {
  if (kill(static_cast<pid_t>(process), 0) != 0) return false;
  const Words fields = status_fields(process);
  return fields.empty() || fields[0] != "Z";
}

Usage usage_of(ProcessId process) {
  // Four CPU times follow each other: user and kernel mode, of the process and of its children.
  constexpr size_t k_first_time = 11;
  const Words fields = status_fields(process);
  int64_t ticks = 0;
  for (size_t at = k_first_time; at < k_first_time + 4; ++at) ticks += number_at(fields, at);
  // Memory is read from statm, since the same count in stat can lag by many megabytes.
  const Words pages = split(read_file(format("/proc/{}/statm", process)).value_or(""));
  return {number_at(pages, 1) * sysconf(_SC_PAGESIZE),
          static_cast<double>(ticks) / static_cast<double>(sysconf(_SC_CLK_TCK))};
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
  // Each process is suspended before its children are listed, so that none forks out of reach.
  std::vector<ProcessId> tree{process};
  for (size_t next = 0; next < tree.size(); ++next) {
    kill(static_cast<pid_t>(tree[next]), SIGSTOP);
    append(tree, children(tree[next]));
  }
  for (const ProcessId member : tree) kill(static_cast<pid_t>(member), SIGKILL);
}

int64_t descriptor_limit(int64_t enough) {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < static_cast<rlim_t>(enough)) {
    limit.rlim_cur = std::min(static_cast<rlim_t>(enough), limit.rlim_max);
    setrlimit(RLIMIT_NOFILE, &limit);
  }
  return std::min(enough, soft_limit(RLIMIT_NOFILE));
}

// RLIMIT_NPROC counts threads, not processes.
int64_t spare_processes(int64_t enough) {
  constexpr size_t k_threads = 17;
  int64_t spare = soft_limit(RLIMIT_NPROC);
  const int64_t all_threads = number_at(split(read_file("/proc/loadavg").value_or(""), " /"), 4);
  if (spare - all_threads >= enough) return enough;
  for (const Path& entry : list_folder("/proc")) {
    struct stat status = {};
    const auto id = parse_integer(entry.filename().string());
    if (id && stat(entry.c_str(), &status) == 0 && status.st_uid == getuid())
      spare -= number_at(status_fields(*id), k_threads);
  }
  return std::clamp<int64_t>(spare, 0, enough);
}

}  // namespace gpubuild::os
