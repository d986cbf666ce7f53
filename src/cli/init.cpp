#include "gpubuild/base/files.hpp"
#include "gpubuild/base/json.hpp"
#include "gpubuild/base/os/file.hpp"
#include "gpubuild/base/os/system.hpp"
#include "gpubuild/builddir/state.hpp"
#include "gpubuild/cli/commands.hpp"
#include "gpubuild/cli/report/messages.hpp"
#include "gpubuild/config/preset/load.hpp"
#include "gpubuild/configure/project/first_preset.hpp"

namespace gpubuild::cli {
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

std::vector<project::Adjustment> adjustments_of_earlier_builds(const Path& source_dir) {
  std::vector<project::Adjustment> adjustments;
  for (const Path& build_dir : list_folder(source_dir / "build")) {
    const auto state = builddir::read_state(build_dir);
    for (const project::Adjustment& adjustment : state->findings.adjustments) {
      const auto is_same = [&](const project::Adjustment& known) {
        return known.name == adjustment.name && known.backend == adjustment.backend;
      };
      if (!find_where(adjustments, is_same)) adjustments.push_back(adjustment);
    }
  }
  return adjustments;
}

// The quoted names of the checkouts in `top` or one level further down, as in projects/NAME.
Words checkouts_in(const Path& top) {
  Words names;
  for (const char* pattern : {"*/CMakeLists.txt", "*/*/CMakeLists.txt"}) {
    for (const Path& file : glob(top / pattern)) {
      const Path folder = file.parent_path();
      const Path name = folder.lexically_relative(top);
      const Path first = *name.begin();
      const bool is_part =
          first != name && (is_file(top / first / "CMakeLists.txt") || first == "build");
      if (!is_part && !first.string().starts_with('.') &&
          !cmake::read_project(folder, cmake::Depth::top_file).name.empty()) {
        names.push_back(json_line(name.generic_string()));
      }
    }
  }
  return names;
}

std::string workspace_text(const Path& top) {
  const Words members = checkouts_in(top);
  if (members.empty()) {
    throw usage_error(format("there is no CMakeLists.txt in {}, and no checkout below it", top),
                      "run it in a project's top folder, or in a folder of checkouts");
  }
  return format("format = 1\n\n[workspace]\nmembers = [\n  {},\n]\n", join(members, ",\n  "));
}

std::string preset_text(const Path& top) {
  const cmake::Project project = cmake::read_project(top, cmake::Depth::whole_tree);
  const preset::Preset base = preset::load_preset({.project_name = project.name});
  return project::first_preset(
      project, base, base.name == preset::k_generic_preset ? default_cache(top) : cmake::Cache(),
      adjustments_of_earlier_builds(top));
}

}  // namespace

int init(const Words& words) {
  if (!words.empty() && words != Words{"--workspace"})
    throw usage_error("init takes --workspace and nothing else",
                      "run it in the project's top folder");
  const Path here = std::filesystem::current_path();
  const Path file = here / preset::k_project_file;
  if (std::filesystem::exists(std::filesystem::symlink_status(file))) {
    throw usage_error(format("{} exists already", file),
                      "nothing was changed; move it away to start again");
  }
  const bool is_project = words.empty() && is_file(here / "CMakeLists.txt");
  write_file(file, is_project ? preset_text(here) : workspace_text(here));
  print(format("wrote {}\n", file));
  return 0;
}

}  // namespace gpubuild::cli
