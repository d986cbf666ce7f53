// Finds why a command failed, among the lines that merely follow from it.
#pragma once

#include "gpubuild/util/text.hpp"

namespace gpubuild::report {

struct Cause {
  Words lines;      // the error with its context, or else the last words of what failed
  std::string fix;  // empty unless the error is a well-known one
};

// `output` is all that a failed compiler, CMake, Ninja or Make printed.
Cause find_cause(std::string_view output);
// Of a build that kept going: one for each command that failed.
std::vector<Cause> find_all_causes(std::string_view output);

// Adds the line to an output that is kept for those two, and keeps that bounded.
void keep_for_causes(std::string& output, std::string_view line);

}  // namespace gpubuild::report
