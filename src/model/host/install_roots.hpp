// Where toolkits are installed.
#pragma once

#include "gpubuild/base/files.hpp"
#include "gpubuild/base/text.hpp"
#include "gpubuild/base/units.hpp"

namespace gpubuild::host {

inline std::vector<Path> newest_first(std::vector<Path> roots) {
  std::sort(roots.begin(), roots.end(), [](const Path& a, const Path& b) {
    return compare_versions(a.filename().string(), b.filename().string()) > 0;
  });
  return roots;
}

// PARENT/NAME, and then PARENT/NAME-VERSION from the newest to the oldest.
inline std::vector<Path> versioned_roots(const Path& parent, const std::string& name) {
  std::vector<Path> roots = newest_first(list_folder(parent));
  std::erase_if(
      roots, [&](const Path& root) { return !root.filename().string().starts_with(name + "-"); });
  roots.insert(roots.begin(), parent / name);
  return roots;
}

// The installation that ROOT/bin/program belongs to, also when it is reached through a link.
inline Path root_of(const Path& program) {
  const Path real = real_path(program);
  return (real.filename() == program.filename() ? real : program).parent_path().parent_path();
}

}  // namespace gpubuild::host
