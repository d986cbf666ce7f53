#include "gpubuild/base/embedded.hpp"
#include "gpubuild/base/os/system.hpp"
#include "gpubuild/cli/commands.hpp"
#include "gpubuild/config/preset/load.hpp"

namespace gpubuild::cli {

int presets(const Words& words) {
  if (words.size() > 1 || (!words.empty() && words[0].starts_with('-') && words[0] != "--schema")) {
    throw usage_error("presets takes one name, one file, or --schema");
  }
  if (words.empty()) {
    for (const std::string& name : preset::built_in_presets()) {
      print(format("{:<13}{}\n", name, preset::load_preset({.preset = name}).description));
    }
  } else if (words[0] == "--schema") {
    print(embedded_file("presets/_schema.json"));
  } else {
    // A file without `extends` adds to the preset of the project beside it.
    const Path folder = std::filesystem::absolute(words[0]).parent_path();
    if (const auto workspace = preset::read_workspace(folder);
        workspace && workspace->file == absolute_here(words[0])) {
      const size_t count =
          options::find_preset({"--src_path", folder.string()}, os::environment()).members.size();
      print(format("# {} is valid. It has {}\n\n{}", words[0], counted(count, "member"),
                   read_file(words[0]).value_or("")));
      return 0;
    }
    const preset::Preset loaded = preset::load_preset(
        {.preset = words[0],
         .project_name = cmake::read_project(folder, cmake::Depth::top_file).name});
    const std::string& file = loaded.files.back();
    const std::string_view built_in = embedded_file(file);
    print(format("# {} is valid. It builds on: {}\n\n{}", file,
                 join({loaded.files.begin(), loaded.files.end() - 1}, ", "),
                 built_in.empty() ? read_file(file).value_or("") : std::string(built_in)));
  }
  return 0;
}

}  // namespace gpubuild::cli
