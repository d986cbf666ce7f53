#include "gpubuild/commands/commands.hpp"
#include "gpubuild/launch/launcher.hpp"
#include "gpubuild/report/messages.hpp"
#include "gpubuild/tree/generators.hpp"
#include "gpubuild/tree/tidy.hpp"

namespace gpubuild::commands {

int launch(const Words& words) {
  return launch::launch(words, [](const Path& build_dir, const Path& output) {
    const std::vector<Path> left = tree::empty_output_folders(build_dir, output);
    if (!left.empty())
      report::print_notice({Notice::Level::note, tree::describe_spared(left, build_dir)});
  });
}

}  // namespace gpubuild::commands
