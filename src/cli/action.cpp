#include "gpubuild/cli/commands.hpp"
#include "gpubuild/driver/actions.hpp"

namespace gpubuild::cli {

int action(const Words& words) {
  driver::perform(words, [](std::string_view line) { print(format("{}\n", line)); });
  return 0;
}

}  // namespace gpubuild::cli
