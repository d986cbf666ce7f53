// Whether CMake took the copy of a package that it was meant to.
#pragma once

#include "gpubuild/driver/stack/stack.hpp"

namespace gpubuild::stack {

// Where a project is meant to get some packages and libraries.
struct Supplier {
  std::string description;  // "the member NAME", "--with /opt/x"
  Path prefix;
  Path build_dir;  // of a member
};

// Adds to the review what was taken from it, and returns whether anything was. Throws a failure if
// one of `packages`, or a library that it has, was taken from elsewhere.
bool check_copies(const Supplier& supplier, const Words& packages,
                  const std::vector<cmake::Lookup>& lookups, Review& review);

}  // namespace gpubuild::stack
