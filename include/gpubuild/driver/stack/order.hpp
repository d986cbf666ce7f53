// The order of a stack's members, from what is known of their needs. A member is its index.
#pragma once

#include <set>

#include "gpubuild/base/text.hpp"

namespace gpubuild::stack {

struct Need {
  // From the strongest. A weaker need that would close a cycle is left out.
  enum class Evidence {
    certain,     // stated, or CMake's answer in this run
    remembered,  // its answer in an earlier one
    hinted       // in a branch of the text: it orders members, and brings none into the run
  };
  size_t member = 0;
  size_t needed = 0;
  Evidence evidence = Evidence::certain;
  std::string reason;
};

struct Order {
  std::vector<size_t> members;  // of the run: the longest chain first, so each after its needs
  std::vector<std::set<size_t>> needs;  // of every member, directly or not
};

// Throws a usage error with the path of a cycle.
Order find_order(const Words& names, std::vector<Need> needs, const std::set<size_t>& selected);

}  // namespace gpubuild::stack
