#include "manual.hpp"

namespace gpubuild::test {
namespace {

// Those in running text too, unless they have a placeholder or lack their arguments.
Words every_command_in(const Path& page) {
  Words commands = commands_in(page);
  for (const std::string& rest : enclosed(page, "`gpubuild ", "`")) {
    const bool is_whole = rest == lower(rest) && !has_text(rest, "[") &&
                          !contains(Words{"launch", "action", "history 1", "context 1"}, rest);
    if (is_whole) commands.push_back("gpubuild " + rest);
  }
  return commands;
}

}  // namespace

// heavy/installation runs those of its own page, and heavy/slurm has a cluster.
TEST_CASE("the manual's commands work in the example") {
  NEEDS("hipcc nvcc ccache");
  Sandbox box;
  box.use_real_tools();
  box.copy_example();
  box.tool_printing("rocminfo", "rocminfo/mi250.txt");
  const std::string ci_script = read_file(source_file(".ci/run")).value();
  size_t count = 0;
  for (const Path& page : manual_pages()) {
    if (page.filename() == "install.md") continue;
    for (std::string command : every_command_in(page)) {
      if (command.starts_with("scripts/")) {
        CHECK(ci_script == Has{command});
        continue;
      }
      if (has_text(command, "--distribute")) command += " --dry-run";
      if (command == "gpubuild init")
        command.insert(0, "rm -rf new; mkdir new; cp CMakeLists.txt new; cd new; ");
      const Result result = box.shell(command);
      CHECK_MESSAGE(result.status == 0,
                    format("{}: {}\n{}", page.filename(), command, result.all()));
      ++count;
    }
  }
  CHECK(count > 10);
}

}  // namespace gpubuild::test
