// The fixes of toolchains/known-errors.toml.
#pragma once

#include "gpubuild/base/text.hpp"

namespace gpubuild::report {

// The fix for the error with these lines, which are part of `output`. Empty unless it is a known
// one.
std::string known_fix(const Words& error, std::string_view output);

}  // namespace gpubuild::report
