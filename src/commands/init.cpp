#include "gpubuild/commands/commands.hpp"
#include "gpubuild/preset/facts.hpp"
#include "gpubuild/preset/load.hpp"
#include "gpubuild/util/json.hpp"

namespace gpubuild::commands {
namespace {

// A JSON string is a TOML string too.
std::string quoted(const std::string& text) {
  return json_line(text);
}

std::string backends_line(const cmake::Project& project) {
  Words names;
  if (project.hip.any() != cmake::Use::never) names.push_back(quoted("hip"));
  if (project.cuda.any() != cmake::Use::never) names.push_back(quoted("cuda"));
  if (std::max(project.hip.any(), project.cuda.any()) != cmake::Use::always)
    names.push_back(quoted("cpu"));
  return format("backends = [{}]\n", join(names, ", "));
}

// The flag changes the project's own default, so that stays in one place.
std::string option_table(const cmake::ProjectOption& option, const std::string& project_name,
                         Words& taken) {
  const bool is_on = contains(Words{"on", "true", "yes", "1"}, lower(option.initial));
  const std::string whole = lower(option.name);
  const std::string prefix = lower(project_name) + "_";
  for (const std::string& base :
       {whole.starts_with(prefix) ? whole.substr(prefix.size()) : whole, whole, "with_" + whole}) {
    const std::string name = is_on ? "no_" + base : base;
    if (contains(taken, name) || name.size() < 2 || !is_letter(name[0])) continue;
    taken.push_back(name);
    return format("\n[options.{}]\nhelp = {}\ncmake = {{ {} = {} }}\n", replace_all(name, "_", "-"),
                  quoted(is_on ? "Turn off: " + option.help : option.help), option.name, !is_on);
  }
  return {};
}

std::string preset_text(const cmake::Project& project, const preset::Preset& base) {
  std::string text = format(
      R"(# How gpubuild builds this project. `gpubuild --help` shows the flags, `gpubuild explain` what they do.
format = 1
extends = {}
name = {}
# The kinds of device that it builds for, the preferred one first.
{}
# What holds unless the command line says otherwise.
[defaults]
# ninja = true
# architecture = "auto"

# CMake variables for every build. Braces read an option or a fact, as in "{{backend}}" or "{{jobs}}".
[cmake]
)",
      quoted(base.name), quoted(project.name.empty() ? "project" : project.name),
      base.name == "cmake" ? backends_line(project) : "");
  Words taken = names_of(base.options);
  append(taken, names_of(preset::k_facts));
  append(taken, {"env", "and", "or", "not", "in", "true", "false"});
  Words seen{"BUILD_TESTING", "BUILD_SHARED_LIBS"};  // -c and -s
  for (const cmake::ProjectOption& option : project.options) {
    if (contains(seen, option.name) ||
        !std::all_of(option.name.begin(), option.name.end(), is_name_character))
      continue;
    seen.push_back(option.name);
    text += option_table(option, project.name, taken);
  }
  return text + R"(
# A rule applies when its condition holds.
# [[rules]]
# when = "backend == 'cuda' and build_type == 'Debug'"
# cmake = { CMAKE_CUDA_FLAGS = "-G" }
)";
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
  write_file(file, preset_text(project, preset::load_preset({.project_name = project.name})));
  print(format("wrote {}\n", file));
  return 0;
}

}  // namespace gpubuild::commands
