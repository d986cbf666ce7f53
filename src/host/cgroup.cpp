#include "cgroup.hpp"

#include "gpubuild/util/text.hpp"

namespace gpubuild::host {
namespace {

struct Mount {
  Path root;  // the cgroup that appears at the mount point
  Path point;
};

// An empty controller stands for version 2.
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

}  // namespace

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

}  // namespace gpubuild::host
