// The control groups that limit this process, in either version of the interface.
#pragma once

#include "gpubuild/util/files.hpp"

namespace gpubuild::host {

// The folders of our cgroup and of all its mounted ancestors, for one controller.
std::vector<Path> cgroup_folders(const Path& sysroot, std::string_view controller);

}  // namespace gpubuild::host
