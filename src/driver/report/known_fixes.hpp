// What to do about the errors that GPU builds meet again and again.
#pragma once

#include "gpubuild/base/text.hpp"

namespace gpubuild::report {

// Empty if the lines of the error match none of them.
std::string known_fix(const Words& error);

}  // namespace gpubuild::report
