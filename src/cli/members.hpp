// Commands that answer for one project, asked of each member of a stack.
#pragma once

#include "gpubuild/base/json.hpp"
#include "gpubuild/cli/commands.hpp"
#include "gpubuild/driver/stack/stack.hpp"

namespace gpubuild::cli {

struct Output {
  std::string text;
  Json json;
  int status = 0;
};

// Prints the answers, as text or under --json as one document, and returns the worst status. A
// member's error is its answer; that of a project alone is thrown.
int answer_for_each(const stack::Stack& stack,
                    const std::function<std::optional<Output>(const options::Invocation&)>& ask);

}  // namespace gpubuild::cli
