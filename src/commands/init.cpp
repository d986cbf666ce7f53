#include "gpubuild/commands/commands.hpp"
#include "gpubuild/os/file.hpp"
#include "gpubuild/os/system.hpp"
#include "gpubuild/preset/load.hpp"
#include "gpubuild/project/first_preset.hpp"
#include "gpubuild/report/messages.hpp"
#include "gpubuild/util/glob.hpp"

namespace gpubuild::commands {
namespace {

cmake::Cache default_cache(const Path& source_dir) {
  const os::PrivateFolder scratch;
  report::print_notice(
      {Notice::Level::note, "running CMake in a temporary folder, to see the project's options"});
  Words argv{"cmake", "-S", source_dir.string(), "-B", scratch.path().string()};
  if (!os::find_program("ninja", os::environment()).empty()) argv.emplace_back("-GNinja");
  os::capture({argv}, {});
  return cmake::read_cache_entries(scratch.path());
}

std::vector<project::Move> moves_of_earlier_builds(const Path& source_dir) {
  std::vector<project::Move> moves;
  for (const Path& file : glob(settings::findings_file(source_dir / "build/*"))) {
    for (const project::Move& move : project::read_findings(file).moves) {
      const auto is_same = [&](const project::Move& known) {
        return known.name == move.name && known.backend == move.backend;
      };
      if (!find_where(moves, is_same)) moves.push_back(move);
    }
  }
  return moves;
}

}  // namespace

int init(const Words& words) {
  if (!words.empty())
    throw usage_error("init takes no arguments", "run it in the project's top folder");
  const Path here = std::filesystem::current_path();
  const Path file = here / preset::k_project_file;
  if (!is_file(here / "CMakeLists.txt"))
    throw usage_error(format("there is no CMakeLists.txt in {}", here),
                      "run it in the project's top folder");
  if (std::filesystem::exists(std::filesystem::symlink_status(file))) {
    throw usage_error(format("{} exists already", file),
                      "nothing was changed; move it away to start again");
  }
  const cmake::Project project = cmake::read_project(here, cmake::Depth::whole_tree);
  const preset::Preset base = preset::load_preset({.project_name = project.name});
  write_file(file, project::first_preset(
                       project, base, base.name == "cmake" ? default_cache(here) : cmake::Cache(),
                       moves_of_earlier_builds(here)));
  print(format("wrote {}\n", file));
  return 0;
}

}  // namespace gpubuild::commands
