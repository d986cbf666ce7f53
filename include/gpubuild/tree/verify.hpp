// Compares the device code in what was built with what was asked for.
#pragma once

#include "gpubuild/tree/state.hpp"

namespace gpubuild::tree {

struct Verdict {
  Path file;
  Words found;
  Words missing;
  Words unrequested;
  std::string unreadable;  // why, if it could not be read

  bool ok() const { return missing.empty() && unrequested.empty() && unreadable.empty(); }
  // What is wrong, or else what was found.
  std::string describe() const;
};

// One verdict for each built library that holds device code or cannot be read. Programs stand in
// where no library holds any. Where the project chose the architectures, anything found is right.
std::vector<Verdict> verify(const Configured& configured);

// Changes when any of the files is linked again.
std::string link_stamp(const Configured& configured);

}  // namespace gpubuild::tree
