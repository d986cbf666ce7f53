#pragma once

#include "gpubuild/base/os/system.hpp"
#include "gpubuild/base/units.hpp"
#include "sandbox.hpp"

namespace gpubuild::test {

// The links by which scripts/test offers them.
inline const std::string k_other_cmakes = "cmake-oldest cmake-newest";

// Puts the CMake, CTest and CPack behind that link first on PATH.
inline void use_cmake(const Sandbox& box, const std::string& link) {
  const Path folder = real_path(os::find_program(link, os::environment())).parent_path();
  for (const char* name : {"cmake", "ctest", "cpack"})
    std::filesystem::create_symlink(folder / name, box.root / "bin" / name);
}

inline bool has_cmake(const Sandbox& box, const char* version) {
  return compare_versions(find_version(box.shell("cmake --version").out), version) >= 0;
}

// From 4.4 on, CMake gives no sign before it identifies a compiler, so that is done each time.
inline bool can_keep_identification(const Sandbox& box) {
  return !has_cmake(box, "4.4");
}

}  // namespace gpubuild::test
