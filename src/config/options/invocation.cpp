// Reads a command line, in these steps:
//   1. pick out the few options that choose the project and its preset;
//   2. find the project or the workspace, and load the presets;
//   3. for --again, fetch the last run's options and do both again with them;
//   4. parse every word against the preset, and give each member of a stack its flags.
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

// The options that choose the project and its preset. They are read before the preset, which
// defines all the others, is known.
struct EarlyOptions {
  Words source_dirs;
  Words presets;
  Words profiles;
  Words siblings;  // --with
  Words projects;
  Words again;  // the words themselves: --again, --again=VALUE and --no-again

  bool operator==(const EarlyOptions&) const = default;
};

// "a_b" for --a-b and --a-b=VALUE; empty for a word that is no long option.
std::string long_name_in(const std::string& word) {
  return word.starts_with("--") ? preset::option_name(split_once(word, "=").first.substr(2)) : "";
}

// Adds the words to the options so far. `own_names` are the preset's, and mean nothing here.
EarlyOptions read_early(const Words& words, const Words& own_names, EarlyOptions early = {}) {
  struct Known {
    std::string name;
    Words* values;
    bool is_list = false;
    bool is_typed = false;
  };
  Known known[] = {{"src_path", &early.source_dirs},
                   {"preset", &early.presets},
                   {"with", &early.siblings},
                   {"profile", &early.profiles, true},
                   {"project", &early.projects, true}};
  for (size_t at = 0; at < words.size(); ++at) {
    const std::string& word = words[at];
    std::string name = long_name_in(word);
    const bool has_value = has_text(word, "=");
    if (contains(own_names, name)) continue;
    if (name.size() >= 2 && std::string_view("src_path").starts_with(name)) name = "src_path";
    if (name == "again" || name == "no_again") early.again.push_back(word);
    // Their values look like options: CMake has a --preset of its own, and sbatch a --profile.
    if ((name == "cmake_arg" || name == "sbatch_arg") && !has_value) ++at;
    if (Known* negated = name.starts_with("no_") ? find_named(known, name.substr(3)) : nullptr)
      negated->values->clear();

    Known* option = find_named(known, name);
    if (option == nullptr) continue;
    const auto value_follows = [&] {
      return at + 1 < words.size() && !words[at + 1].starts_with('-');
    };
    if (!has_value && !value_follows()) continue;
    std::string value = has_value ? std::string(split_once(word, "=").second) : words[++at];
    while (option->is_list && !has_value && value_follows()) value += ";" + words[++at];
    // A typed list replaces the last run's.
    if (option->is_list && !std::exchange(option->is_typed, true)) option->values->clear();
    append(*option->values, option->is_list ? split(value, ",;") : Words{value});
  }
  return early;
}

// The names of the preset's own options that would otherwise read as a --no-NAME.
Words own_negative_names(const preset::Preset& preset) {
  Words names;
  for (const preset::Option& option : preset.options) {
    for (const std::string& name : option.is_core() ? Words() : option.long_names()) {
      if (preset::option_name(name).starts_with("no_")) names.push_back(preset::option_name(name));
    }
  }
  return names;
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

Invocation open_invocation(const EarlyOptions& early, const Words& words,
                           const Environment& environment) {
  const bool looks_upwards = early.source_dirs.empty();
  Invocation invocation{.words = words,
                        .environment = environment,
                        .source_dir = source_folder(last(early.source_dirs)),
                        .home = std::filesystem::current_path()};
  if (!is_folder(invocation.source_dir)) {
    throw usage_error(format("there is no folder {}", invocation.source_dir),
                      "name the folder that has the project's top CMakeLists.txt")
        .at("--src_path");
  }
  invocation.top_file = cmake::read_project(invocation.source_dir, cmake::Depth::top_file);
  if (const Path top = looks_upwards ? project_around(invocation.source_dir, invocation.top_file)
                                     : invocation.source_dir;
      top != invocation.source_dir) {
    invocation.home = invocation.source_dir = top;
    invocation.top_file = cmake::read_project(top, cmake::Depth::top_file);
    invocation.notices.note(format("this folder is part of the project in {}", top));
  }
  const preset::Selection selection{.preset = last(early.presets),
                                    .project_name = invocation.top_file.name,
                                    .source_dir = invocation.source_dir,
                                    .config_folder = os::config_folder(environment),
                                    .profiles = early.profiles};
  std::vector<Path> siblings;
  for (const std::string& name : early.siblings) siblings.push_back(source_folder(name));
  if (const auto workspace = find_workspace(invocation.source_dir, looks_upwards)) {
    open_workspace(*workspace, selection, siblings, invocation);
  } else {
    open_project(selection, siblings, invocation);
  }
  merge_options(invocation, early.projects);
  return invocation;
}

// Finds the preset for the typed words on top of the remembered ones. Only the preset can tell that
// a word such as --no-profile is an option of its own, and it is then loaded again.
Invocation open_with(const Words& remembered, const Words& typed, const Environment& environment) {
  const auto read = [&](const Words& own_names) {
    return read_early(typed, own_names, read_early(remembered, own_names));
  };
  const EarlyOptions guess = read({});
  Invocation invocation = open_invocation(guess, typed, environment);
  const EarlyOptions early = read(own_negative_names(invocation.preset));
  return early == guess ? invocation : open_invocation(early, typed, environment);
}

// The project whose last run the words ask to repeat; nothing if they do not ask for that.
std::optional<Invocation> project_to_repeat(const Words& words, const Environment& environment) {
  EarlyOptions early = read_early(words, {});
  if (early.again.empty()) return std::nullopt;
  early.profiles.clear();  // they may be defined in the last run's --preset
  Invocation project = open_invocation(early, words, environment);
  if (project.preset.option(preset::Key("core.again").text())->taken_over) return std::nullopt;
  project.given = given_options(parse_command_line(early.again, project.preset), project.preset);
  return project.has("again") ? std::optional(std::move(project)) : std::nullopt;
}

// Going into a member's folder chooses that member, as typing --project does. So the last run's
// choice goes, and so does a --src_path that would hide the working directory.
void forget_chosen_members(LastRun& last_run, const Invocation& typed) {
  if (typed.member_here.empty() || typed.member_here == last_run.member_here) return;
  std::erase_if(last_run.words, [&](const std::string& word) {
    const std::string name = long_name_in(word);
    const std::string value(split_once(word, "=").second);
    return name == "project" || (name == "src_path" && source_folder(value) == typed.source_dir);
  });
}

// Warns of each secret of the last run that the typed flags neither give again nor take back.
void warn_of_secrets(const Words& omitted, const std::vector<Flag>& typed, Invocation& invocation) {
  const preset::Preset& preset = invocation.preset;
  const Words given = redacted_arguments(canonical_words(typed, preset, {}));
  for (const std::string& word : omitted) {
    const auto* option = find_where(preset.options, [&](const preset::Option& one) {
      return one.name == long_name_in(word) && !one.taken_over;
    });
    if (option == nullptr || contains(given, word)) continue;
    const Flag flag{.option = preset.index_of(*option),
                    .value = std::string(split_once(word, "=").second)};
    if (!flags_to_keep({flag}, typed, preset).empty())
      invocation.notices.warn(format("a secret is not remembered; give {} again", word));
  }
}

Invocation on_top_of(LastRun last_run, const Invocation& typed) {
  forget_chosen_members(last_run, typed);
  Invocation invocation = open_with(last_run.words, typed.words, typed.environment);
  if (is_folder(last_run.home)) invocation.home = last_run.home;
  const preset::Preset& preset = invocation.preset;
  const std::vector<Flag> flags = parse_command_line(typed.words, preset);
  const std::vector<Flag> earlier = at_place(
      "the last run's options", [&] { return parse_command_line(last_run.words, preset); });
  invocation.flags = flags_to_keep(earlier, flags, preset);
  const Words kept = canonical_words(invocation.flags, preset, {});
  if (!kept.empty()) invocation.notices.note("from the last run: " + shell_join(kept));
  warn_of_secrets(last_run.omitted, flags, invocation);
  append(invocation.flags, flags);
  invocation.words = with(kept, typed.words);
  for (Invocation& member : invocation.members) member.words = invocation.words;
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
  return open_with({}, words, environment);
}

Invocation read_invocation(const Words& words, const Environment& environment) {
  const std::optional<Invocation> project = project_to_repeat(words, environment);
  Invocation invocation =
      project ? on_top_of(recall_run(*project), *project) : find_preset(words, environment);
  if (!project) invocation.flags = parse_command_line(words, invocation.preset);
  apply_flags(invocation);
  return invocation;
}

Invocation on_top_of_build(const Invocation& typed, const Path& build_dir) {
  LastRun last_run = recall_build(typed, build_dir).value_or(LastRun{.home = typed.home});
  last_run.omitted.clear();  // running the tests needs none of the build's secrets
  Invocation invocation = on_top_of(last_run, typed);
  apply_flags(invocation);
  return invocation;
}

}  // namespace gpubuild::options
