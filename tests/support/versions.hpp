#pragma once

#include "gpubuild/base/units.hpp"
#include "sandbox.hpp"

namespace gpubuild::test {

// From 4.4 on, CMake gives no sign before it identifies a compiler, so that is done each time.
inline bool can_keep_identification(const Sandbox& box) {
  return compare_versions(find_version(box.shell("cmake --version").out), "4.4") < 0;
}

}  // namespace gpubuild::test
