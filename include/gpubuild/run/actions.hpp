// The built-in steps: file work that would otherwise need a shell.
#pragma once

#include <functional>

#include "gpubuild/util/text.hpp"

namespace gpubuild::run {

using Say = std::function<void(std::string_view line)>;

// `words` are the action's kind and its arguments. Throws an Error if it fails.
void perform_action(const Words& words, const Say& say);

}  // namespace gpubuild::run
