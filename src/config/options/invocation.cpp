#include "gpubuild/config/options/invocation.hpp"

#include "cmake_preset_layer.hpp"
#include "gpubuild/base/error.hpp"
#include "gpubuild/base/os/system.hpp"
#include "gpubuild/base/secrets.hpp"
#include "gpubuild/config/options/last_run.hpp"
#include "gpubuild/config/preset/load.hpp"
#include "members.hpp"

namespace gpubuild::options {
namespace {

// The values of one option, found before the preset that defines the others is known.
// `shortest` is the length of its shortest abbreviation.
Words early_values(const Words& words, std::string_view name, size_t shortest) {
  Words values;
  for (size_t at = 0; at < words.size(); ++at) {
    const auto [flag, attached] = split_once(words[at], "=");
    const std::string typed = flag.starts_with("--") ? preset::option_name(flag.substr(2)) : "";
    const bool value_follows = flag == words[at] && at + 1 < words.size();
    if (typed.size() >= shortest && name.starts_with(typed)) {
      const std::string value = value_follows ? words[at + 1] : std::string(attached);
      if (!value.starts_with("--")) values.push_back(value);
    }
    // CMake has a --preset of its own, and sbatch a --profile.
    if ((typed == "cmake_arg" || typed == "sbatch_arg") && value_follows) ++at;
  }
  return values;
}

std::string last(const Words& words) {
  return words.empty() ? "" : words.back();
}

Path source_folder(const std::string& text) {
  const preset::Option as_path{.type = preset::OptionType::path};
  return real_path(
      convert(as_path, text.empty() ? "." : text, std::filesystem::current_path()).text());
}

bool has_own_preset(const Path& folder, const cmake::Project& project) {
  return is_file(folder / preset::k_project_file) ||
         contains(preset::built_in_presets(), lower(project.name));
}

// A folder that has no project() is part of the next one above. One that has is a project of its
// own, unless a project that has a preset adds it, as a library does its clients.
Path project_around(const Path& start, const cmake::Project& start_project) {
  Path top = start;
  cmake::Project top_project = start_project;
  for (Path folder = start; folder.has_relative_path() && !path_exists(folder / ".git");) {
    if (has_own_preset(top, top_project)) break;
    folder = folder.parent_path();
    if (!is_file(folder / "CMakeLists.txt")) continue;
    const cmake::Project outer = cmake::read_project(folder, cmake::Depth::top_file);
    const bool adds_it =
        find_where(outer.subdirectories, [&](const Path& added) { return is_within(top, added); });
    if (outer.name.empty()) continue;
    if (top_project.name.empty() || (adds_it && has_own_preset(folder, outer))) {
      top = folder;
      top_project = outer;
    }
  }
  return top;
}

// The last run may have chosen the preset, so this is told before the words are parsed.
bool asks_again(const Invocation& invocation) {
  const auto word = std::find(invocation.words.begin(), invocation.words.end(), "--again");
  return word != invocation.words.end() &&
         !invocation.preset.option(preset::Key("core.again").text())->taken_over;
}

Invocation on_top_of(LastRun last_run, const Invocation& typed) {
  if (!early_values(typed.words, "profile", 7).empty())
    std::erase_if(last_run.words, [](const auto& word) { return word.starts_with("--profile="); });
  Invocation invocation = find_preset(with(last_run.words, typed.words), typed.environment);
  if (is_folder(last_run.home)) invocation.home = last_run.home;
  const preset::Preset& preset = invocation.preset;
  const std::vector<Flag> flags = parse_command_line(typed.words, preset);
  invocation.flags =
      flags_to_keep(at_place("the last run's options",
                             [&] { return parse_command_line(last_run.words, preset); }),
                    flags, preset);
  const Words kept = canonical_words(invocation.flags, preset, {});
  if (!kept.empty()) invocation.notices.note("from the last run: " + shell_join(kept));
  append(invocation.flags, flags);
  return invocation;
}

Invocation on_top_of_last_run(const Invocation& typed) {
  const LastRun last_run = recall_run(typed);
  Invocation invocation = on_top_of(last_run, typed);
  const Words given = redacted_arguments(canonical_words(invocation.flags, invocation.preset, {}));
  for (const std::string& word : last_run.omitted) {
    if (!contains(given, word))
      invocation.notices.warn(format("a secret is not remembered; give {} again", word));
  }
  return invocation;
}

void apply_flags(Invocation& invocation) {
  invocation.given = given_options(invocation.flags, invocation.preset);
  if (!invocation.members.empty()) {
    share_flags(invocation);
  } else if (invocation.has("project")) {
    throw usage_error("this project is in no workspace",
                      "`gpubuild init` writes one in a folder of checkouts")
        .at("--project");
  }
  for (Invocation& member : invocation.members) add_cmake_preset(member);
  if (invocation.members.empty()) add_cmake_preset(invocation);
}

}  // namespace

bool Invocation::has(preset::CoreOption option) const {
  const preset::Setting* setting = typed(option);
  return setting != nullptr && setting->value.is_true();
}

const preset::Setting* Invocation::typed(preset::CoreOption option) const {
  const auto found = given.find(option.key());
  return found != given.end() ? &found->second : nullptr;
}

std::string Invocation::variable(std::string_view name) const {
  return lookup(environment, name);
}

Invocation find_preset(const Words& words, const Environment& environment) {
  const Words named_folders = early_values(words, "src_path", 2);
  Invocation invocation{.words = words,
                        .environment = environment,
                        .source_dir = source_folder(last(named_folders)),
                        .home = std::filesystem::current_path()};
  if (!is_folder(invocation.source_dir)) {
    throw usage_error(format("there is no folder {}", invocation.source_dir),
                      "name the folder that has the project's top CMakeLists.txt")
        .at("--src_path");
  }
  invocation.top_file = cmake::read_project(invocation.source_dir, cmake::Depth::top_file);
  if (const Path top = named_folders.empty()
                           ? project_around(invocation.source_dir, invocation.top_file)
                           : invocation.source_dir;
      top != invocation.source_dir) {
    invocation.home = invocation.source_dir = top;
    invocation.top_file = cmake::read_project(top, cmake::Depth::top_file);
    invocation.notices.note(format("this folder is part of the project in {}", top));
  }
  const preset::Selection selection{
      .preset = last(early_values(words, "preset", 6)),
      .project_name = invocation.top_file.name,
      .source_dir = invocation.source_dir,
      .config_folder = os::config_folder(environment),
      .profiles = split(join(early_values(words, "profile", 7), ","), ",;")};
  std::vector<Path> siblings;
  for (const std::string& name : early_values(words, "with", 4))
    siblings.push_back(source_folder(name));
  if (const auto workspace = find_workspace(invocation.source_dir, named_folders.empty())) {
    open_workspace(*workspace, selection, siblings, invocation);
  } else {
    open_project(selection, siblings, invocation);
  }
  return invocation;
}

Invocation read_invocation(const Words& words, const Environment& environment) {
  Invocation invocation = find_preset(words, environment);
  if (asks_again(invocation)) {
    invocation = on_top_of_last_run(invocation);
  } else {
    invocation.flags = parse_command_line(words, invocation.preset);
  }
  apply_flags(invocation);
  return invocation;
}

Invocation on_top_of_build(const Invocation& typed, const Path& build_dir) {
  Invocation invocation =
      on_top_of(recall_build(typed, build_dir).value_or(LastRun{.home = typed.home}), typed);
  apply_flags(invocation);
  return invocation;
}

}  // namespace gpubuild::options
