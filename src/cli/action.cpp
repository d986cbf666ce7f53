#include "gpubuild/cli/commands.hpp"
#include "gpubuild/driver/actions.hpp"

namespace gpubuild::cli {

int action(const Words& words) {
  steps::perform(steps::parse_action(words),
                 [](std::string_view line) { print(format("{}\n", line)); });
  return 0;
}

}  // namespace gpubuild::cli
