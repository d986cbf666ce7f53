#include "gpubuild/model/host/limits.hpp"

#include <cmath>

#include "gpubuild/base/error.hpp"
#include "gpubuild/base/os/process_tree.hpp"
#include "gpubuild/base/text.hpp"
#include "gpubuild/base/units.hpp"

namespace gpubuild::host {
namespace {

using Amount = std::optional<int64_t>;

struct Mount {
  Path root;  // the cgroup that appears at the mount point
  Path point;
};

// The mounts of a cgroup controller. An empty name stands for cgroups version 2.
std::vector<Mount> find_mounts(std::string_view mountinfo, std::string_view controller) {
  std::vector<Mount> mounts;
  for (const std::string_view line : lines(mountinfo)) {
    const auto [mount, filesystem] = split_once(line, " - ");
    if (!filesystem.starts_with("cgroup")) continue;
    const Words where = split(mount);
    const Words what = split(filesystem);
    if (where.size() < 5 || what.size() < 3) continue;
    if (controller.empty() ? what[0] == "cgroup2" : contains(split(what[2], ","), controller)) {
      mounts.push_back({replace_all(where[3], "\\040", " "), replace_all(where[4], "\\040", " ")});
    }
  }
  if (mountinfo.empty()) mounts.push_back({"/", Path("/sys/fs/cgroup") / controller});
  return mounts;
}

// The folders of our cgroup and of all its mounted ancestors, for one controller.
std::vector<Path> cgroup_folders(const Path& sysroot, std::string_view controller) {
  const std::string memberships = read_file(sysroot / "proc/self/cgroup").value_or("");
  const std::string mountinfo = read_file(sysroot / "proc/self/mountinfo").value_or("");
  std::vector<Path> folders;
  for (const std::string_view line : lines(memberships)) {
    const auto [controllers, group] = split_once(split_once(line, ":").second, ":");
    if (!controllers.empty() && !contains(split(controllers, ","), controller)) continue;
    for (const Mount& mount : find_mounts(mountinfo, controllers.empty() ? "" : controller)) {
      folders.push_back(sysroot / mount.point.relative_path());
      if (!is_within(group, mount.root)) continue;
      for (const Path& name : Path(group).lexically_relative(mount.root)) {
        if (name == "." || name == "..") break;
        folders.push_back(folders.back() / name);
      }
    }
  }
  return folders;
}

void lower_to(Limit& limit, Amount amount, std::string_view origin) {
  if (amount && *amount > 0 && *amount < limit.amount) limit = {*amount, std::string(origin)};
}

Amount number_in(const Path& file) {
  return parse_integer(trim(read_file(file).value_or("")));
}

// The rest of the line that starts with the key.
std::string field_of(const Path& file, std::string_view key) {
  const std::string text = read_file(file).value_or("");
  for (const std::string_view line : lines(text)) {
    if (line.starts_with(key)) return std::string(trim(line.substr(key.size())));
  }
  return {};
}

// The number of cores in a list: 8 for "4-7,36-39".
Amount count_cpu_list(std::string_view list) {
  constexpr int64_t k_most_cores = 1 << 20;
  int64_t count = 0;
  for (const std::string& range : split(list, ",")) {
    const auto [from, to] = split_once(range, "-");
    const Amount first = parse_integer(from);
    const Amount last = to.empty() ? first : parse_integer(to);
    if (!first || !last || *last < *first || *last > k_most_cores) return std::nullopt;
    count += *last - *first + 1;
  }
  return count > 0 ? Amount(count) : std::nullopt;
}

Amount cores_by_quota(const Path& group) {
  const Words both = split(read_file(group / "cpu.max").value_or(""));
  const bool version_2 = both.size() == 2;
  const Amount quota = version_2 ? parse_integer(both[0]) : number_in(group / "cpu.cfs_quota_us");
  const Amount period = version_2 ? parse_integer(both[1]) : number_in(group / "cpu.cfs_period_us");
  if (!quota || !period || *quota <= 0 || *period <= 0) return std::nullopt;
  return (*quota - 1) / *period + 1;
}

Amount memory_limit_of(const Path& group) {
  Amount least;
  for (const char* name : {"memory.max", "memory.high", "memory.limit_in_bytes"}) {
    const Amount amount = number_in(group / name);
    if (amount && (!least || *amount < *least)) least = amount;
  }
  return least;
}

Limit detect_cores(const Environment& environment) {
  const Path root = sysroot(environment);
  const Amount allowed =
      root == "/" ? std::nullopt
                  : count_cpu_list(field_of(root / "proc/self/status", "Cpus_allowed_list:"));
  Limit cores{allowed.value_or(os::core_count()), "the machine"};
  for (const Path& group : cgroup_folders(root, "cpu")) {
    lower_to(cores, cores_by_quota(group), "cgroup");
    lower_to(cores, count_cpu_list(read_file(group / "cpuset.cpus.effective").value_or("")),
             "cgroup");
  }
  for (const char* name : {"SLURM_CPUS_PER_TASK", "SLURM_CPUS_ON_NODE"}) {
    lower_to(cores, parse_integer(lookup(environment, name)), name);
  }
  return cores;
}

Amount memory_override(const Environment& environment) {
  const std::string name = "ROCM_CI_RAM_GB_LIMIT";
  const std::string text = lookup(environment, name);
  const Amount bytes = text.empty() ? 0 : parse_size(text, k_gibibyte);
  if (!bytes) {
    throw usage_error(format("'{}' is not an amount of memory", text), "examples: 8, 7.5, 8G")
        .at(name);
  }
  return *bytes > 0 ? bytes : std::nullopt;
}

Limit detect_memory(const Environment& environment, int64_t cores) {
  if (const Amount bytes = memory_override(environment)) return {*bytes, "ROCM_CI_RAM_GB_LIMIT"};
  const Path root = sysroot(environment);
  const Amount total = parse_size(field_of(root / "proc/meminfo", "MemTotal:"), 1);
  Limit memory{total.value_or(os::physical_memory()), "the machine"};
  for (const Path& group : cgroup_folders(root, "memory")) {
    lower_to(memory, memory_limit_of(group), "cgroup");
  }
  const auto slurm = [&](const char* name) {
    return parse_size(lookup(environment, name), k_mebibyte);
  };
  lower_to(memory, slurm("SLURM_MEM_PER_NODE"), "SLURM_MEM_PER_NODE");
  if (const Amount each = slurm("SLURM_MEM_PER_CPU"); each && *each < memory.amount) {
    lower_to(memory, *each * cores, "SLURM_MEM_PER_CPU");
  }
  return memory;
}

}  // namespace

Limits detect_limits(const Environment& environment) {
  const Limit cores = detect_cores(environment);
  return {cores, detect_memory(environment, cores.amount)};
}

int64_t available_memory(const Environment& environment) {
  const Path root = sysroot(environment);
  Limit room = detect_limits(environment).memory;
  lower_to(room, os::available_memory(), "");
  lower_to(room, parse_size(field_of(root / "proc/meminfo", "MemAvailable:"), 1), "");
  for (const Path& group : cgroup_folders(root, "memory")) {
    // A cgroup's usage includes the page cache, which the kernel gives back; its processes' own
    // memory is what counts.
    const Amount limit = memory_limit_of(group);
    Amount used = parse_integer(field_of(group / "memory.stat", "anon "));
    if (!used) used = parse_integer(field_of(group / "memory.stat", "total_rss "));
    if (limit && used) lower_to(room, std::max<int64_t>(1, *limit - *used), "");
  }
  return room.amount;
}

int64_t spare_processes(const Environment& environment, int64_t enough) {
  int64_t spare = os::spare_processes(enough);
  for (const Path& group : cgroup_folders(sysroot(environment), "pids")) {
    if (const Amount limit = number_in(group / "pids.max"))
      spare = std::min(spare, *limit - number_in(group / "pids.current").value_or(0));
  }
  return std::max<int64_t>(0, spare);
}

int safe_job_count(const Limits& limits, bool windows) {
  const int64_t most = windows ? k_most_jobs_on_windows : k_most_jobs;
  // Both roundings go to the even number, because pipelines rely on the job counts that this gives.
  const double gibibytes = std::nearbyint(static_cast<double>(limits.memory.amount) / k_gibibyte);
  const auto by_memory = static_cast<int64_t>(std::nearbyint(gibibytes / 2));
  return static_cast<int>(std::clamp<int64_t>(std::min(limits.cores.amount, by_memory), 1, most));
}

}  // namespace gpubuild::host
