// Makes a depfile name exactly the files that the compile read, so that the build settles and
// misses no edit.
#pragma once

#include <functional>

#include "gpubuild/compile/command.hpp"

namespace gpubuild::compile {

struct Repair {
  // nvcc lists the names of #line directives as they are written. Each is looked for from the
  // working directory and then in the include folders, and dropped if it is nowhere.
  bool resolve_names = false;
  // clang lists only what the host's pass included.
  Words more_prerequisites;
  // Applied to each name last.
  std::function<std::string(const std::string&)> rename;
};

// Replaces the file atomically, if anything changes. False, with the file untouched, if it cannot
// be read, understood or written.
bool repair_depfile(const Flags& flags, const Repair& repair);

}  // namespace gpubuild::compile
