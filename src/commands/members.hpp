// Commands that answer for one project, asked of each member of a stack.
#pragma once

#include "gpubuild/commands/commands.hpp"
#include "gpubuild/stack/stack.hpp"
#include "gpubuild/util/json.hpp"

namespace gpubuild::commands {

struct Answer {
  std::string text;
  Json json;
  int status = 0;
};

// Prints the answers, as text or under --json as one document, and returns the worst status. A
// member's error is its answer; that of a project alone is thrown.
int answer_for_each(const stack::Stack& stack,
                    const std::function<std::optional<Answer>(const options::Invocation&)>& ask);

}  // namespace gpubuild::commands
