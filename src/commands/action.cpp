#include "gpubuild/commands/commands.hpp"
#include "gpubuild/run/actions.hpp"

namespace gpubuild::commands {

int action(const Words& words) {
  run::perform_action(words, [](std::string_view line) { print(format("{}\n", line)); });
  return 0;
}

}  // namespace gpubuild::commands
