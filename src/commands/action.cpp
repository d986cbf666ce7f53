#include "gpubuild/commands/commands.hpp"
#include "gpubuild/steps/actions.hpp"

namespace gpubuild::commands {

int action(const Words& words) {
  steps::perform(steps::parse_action(words),
                 [](std::string_view line) { print(format("{}\n", line)); });
  return 0;
}

}  // namespace gpubuild::commands
