#include "gpubuild/config/preset/load.hpp"

#include "gpubuild/base/embedded.hpp"
#include "gpubuild/base/error.hpp"
#include "gpubuild/base/text.hpp"
#include "gpubuild/base/units.hpp"
#include "gpubuild/config/preset/keys.hpp"
#include "linker.hpp"
#include "preset_file.hpp"

namespace gpubuild::preset {
namespace {

constexpr size_t k_largest_file = k_mebibyte;
constexpr size_t k_longest_chain = 16;

using Files = std::vector<PresetFile>;

PresetFile read_built_in(const std::string& name) {
  const std::string label = format("presets/{}.toml", name);
  PresetFile file = parse_preset_file(embedded_file(label), label);
  file.layer.source = Source::built_in_preset;
  return file;
}

// A file's name as messages show it.
std::string label_of(const Path& file) {
  const Path here = std::filesystem::current_path();
  return (is_within(file, here) ? file.lexically_relative(here) : file).generic_string();
}

Error unreadable(const Path& file) {
  return usage_error(format("cannot read the preset file {}", label_of(file)),
                     "check its path; `gpubuild presets` lists the built-in ones");
}

std::optional<PresetFile> read_if_there(const Path& path, Strength strength, const ReadText& read) {
  const auto text = read(path);
  if (!text) return std::nullopt;
  PresetFile file = parse_preset_file(*text, label_of(path));
  file.layer.strength = strength;
  file.layer.source = Source::preset_file;
  // The user's file serves every project, so its paths start from wherever gpubuild runs.
  if (strength != Strength::user) file.layer.folder = path.parent_path();
  return file;
}

PresetFile read_required(const Path& path, Strength strength, const ReadText& read) {
  if (auto file = read_if_there(path, strength, read)) return std::move(*file);
  throw unreadable(path);
}

// A built-in preset, or else a file whose name starts from `folder`.
PresetFile read_named(const std::string& name, const Path& folder, const ReadText& read) {
  if (name != "_core" && !embedded_file(format("presets/{}.toml", lower(name))).empty())
    return read_built_in(lower(name));
  const Path path = absolute_from(folder, name);
  if (name.ends_with(".toml") || has_text(name, "/") || is_file(path)) {
    return read_required(path, Strength::built_in, read);
  }
  throw usage_error(format("unknown preset '{}'", name), did_you_mean(name, built_in_presets()));
}

// Puts what the first file extends before it, until a built-in preset extends nothing.
void complete_chain(Files& chain, const std::string& last_resort, const ReadText& read) {
  while (true) {
    const PresetFile& first = chain.front();
    const TomlNode* extends = first.root.find("extends");
    if (extends == nullptr) {
      if (first.layer.folder.empty()) return;
      chain.insert(chain.begin(), read_built_in(last_resort));
      continue;
    }
    at_place(std::string(extends->place), [&] {
      PresetFile base = read_named(extends->string(), first.layer.folder, read);
      if (find_where(chain, [&](const PresetFile& file) { return file.label == base.label; })) {
        throw usage_error(format("{} ends up extending itself", base.label),
                          "have one of the files extend a built-in preset, such as cmake");
      }
      if (chain.size() >= k_longest_chain) {
        throw usage_error(format("more than {} files extend each other", k_longest_chain));
      }
      chain.insert(chain.begin(), std::move(base));
    });
  }
}

// The core, the preset's chain, and the project's file.
Files read_files(const Selection& selection) {
  if (!selection.workspace_file.empty() && selection.member.empty())
    return {read_built_in("_core")};
  const std::string project_name = lower(selection.project_name);
  const std::string matching =
      contains(built_in_presets(), project_name) ? project_name : k_generic_preset;
  std::optional<PresetFile> project;
  if (!selection.source_dir.empty())
    project =
        read_if_there(selection.source_dir / k_project_file, Strength::project, selection.read);

  Files files;
  if (!selection.preset.empty()) {
    files.push_back(read_named(selection.preset, std::filesystem::current_path(), selection.read));
  } else {
    files.push_back(project ? *project : read_built_in(matching));
  }
  complete_chain(files, matching, selection.read);
  if (project &&
      !find_where(files, [&](const PresetFile& file) { return file.label == project->label; })) {
    files.push_back(*project);
  }
  files.insert(files.begin(), read_built_in("_core"));
  return files;
}

// The user's file may set an option that only some presets have.
bool is_some_presets_option(const std::string& name) {
  for (const EmbeddedFile& embedded : embedded_files()) {
    if (!embedded.name.starts_with("presets/") || !embedded.name.ends_with(".toml")) continue;
    const PresetFile file = read_built_in(Path(embedded.name).stem().string());
    const TomlNode* options = file.root.find("options");
    if (options != nullptr && find_where(options->table(), [&](const TomlNode& node) {
          return option_name(node.name) == name;
        })) {
      return true;
    }
  }
  return false;
}

void merge_header(const PresetFile& file, Preset& preset) {
  if (!file.text("name").empty()) preset.name = file.text("name");
  if (!file.text("description").empty()) preset.description = file.text("description");
  if (const auto* names = file.root.find("abbreviate")) preset.abbreviate = names->strings();
  if (const auto* backends = file.root.find("backends")) {
    const Words& known = find_named(k_facts, "backend")->choices;
    preset.backends = backends->strings();
    preset.project_names_backends = file.layer.is_from_project();
    if (preset.backends.empty())
      throw usage_error("'backends' is empty", "list some of hip, cuda and cpu, or remove the key")
          .at(backends->place);
    for (const std::string& name : preset.backends) {
      if (!contains(known, name)) {
        throw usage_error(format("unknown backend '{}'", name), did_you_mean(name, known))
            .at(backends->place);
      }
    }
  }
  if (const auto* options = file.root.find("options")) {
    declare_options(*options, format("Options of {}", preset.name), preset.options);
  }
}

// Adds the workspace file's keys for all members, unless it is the member's own file too, and then
// its [member.NAME] table. Keys such as `extends` concern only a project in the workspace's folder.
void add_workspace(const Selection& selection, Files& files) {
  PresetFile file = read_required(selection.workspace_file, Strength::project, selection.read);
  const auto is_same = [&](const PresetFile& other) { return other.label == file.label; };
  std::erase_if(file.members,
                [&](const Layer& one) { return lower(one.name) != selection.member; });
  if (!find_where(files, is_same)) {
    std::erase_if(file.root.children, [&](const TomlNode& node) {
      if (!contains(Words{"extends", "name", "description", "backends", "abbreviate"}, node.name))
        return false;
      const bool is_harmless = node.name == "name" || node.name == "description";
      if (is_harmless || is_file(file.layer.folder / "CMakeLists.txt")) return true;
      throw usage_error(format("'{}' would apply to every member", node.name),
                        format("move it to the member's own {}", k_project_file))
          .at(node.place);
    });
    files.push_back(file);
  }
  find_where(files, is_same)->layer.source = Source::whole_workspace;
  for (Layer layer : file.members) {
    layer.strength = Strength::project;
    layer.source = Source::preset_file;
    layer.folder = file.layer.folder;
    files.push_back({.label = format("{} [member.{}]", file.label, layer.name), .layer = layer});
  }
}

void link_layer(Layer& layer, const Selection& selection, Linker& linker) {
  linker.link(layer,
              layer.source == Source::whole_workspace ? selection.is_another_members : nullptr);
}

// The user's file is linked last, so that it sees the project's options, but it is weaker than the
// project's.
void add_user_config(const Selection& selection, Linker& linker, Files& files, Preset& preset) {
  auto user =
      read_if_there(selection.config_folder / "config.toml", Strength::user, selection.read);
  if (!user) return;
  for (const char* key : {"extends", "name", "backends"}) {
    if (const TomlNode* node = user->root.find(key)) {
      throw usage_error(format("'{}' would apply to every project", key),
                        format("move it to the project's {}", k_project_file))
          .at(node->place);
    }
  }
  merge_header(*user, preset);
  linker.link(user->layer, is_some_presets_option);
  files.push_back(std::move(*user));
  std::stable_sort(files.begin(), files.end(), [](const auto& a, const auto& b) {
    return a.layer.strength < b.layer.strength;
  });
}

void add_profiles(const Files& files, const Selection& selection, Linker& linker, Preset& preset) {
  const Words& chosen = selection.profiles;
  std::vector<Layer> profiles;
  for (const PresetFile& file : files) {
    for (Layer profile : file.profiles) {
      append_new(preset.profiles, profile.name);
      // The user's other profiles may be meant for other projects.
      if (file.layer.strength == Strength::user && !contains(chosen, profile.name)) continue;
      profile.strength = Strength::profile;
      profile.source = file.layer.source;
      profile.folder = file.layer.folder;
      link_layer(profile, selection, linker);
      profiles.push_back(std::move(profile));
    }
  }
  for (const std::string& name : chosen) {
    if (!selection.is_in_stack) check_profile(name, preset);
    std::copy_if(profiles.begin(), profiles.end(), std::back_inserter(preset.layers),
                 [&](const Layer& profile) { return profile.name == name; });
  }
}

}  // namespace

std::optional<std::string> read_preset_text(const Path& file) {
  if (!path_exists(file)) return std::nullopt;
  auto text = is_file(file) ? read_file(file, k_largest_file + 1) : std::nullopt;
  if (!text) throw unreadable(file);
  if (text->size() > k_largest_file) {
    throw usage_error(format("a preset file may have {} at most", format_size(k_largest_file)))
        .at(label_of(file));
  }
  return text;
}

void check_profile(const std::string& name, const Preset& preset) {
  if (contains(preset.profiles, name)) return;
  throw usage_error(format("unknown profile '{}'", name),
                    preset.profiles.empty()
                        ? format("define it as [profiles.{}] in {}", name, k_project_file)
                        : did_you_mean(name, preset.profiles));
}

std::optional<Workspace> read_workspace(const Path& folder) {
  // Every folder above a project is searched, so a broken file that is no workspace must not stop
  // it.
  const Path path = folder / k_project_file;
  if (!is_file(path)) return std::nullopt;
  // Without its zero bytes, UTF-16 shows the word too, with or without a byte order mark.
  std::string text = read_file(path, k_largest_file).value_or("");
  std::erase(text, '\0');
  if (!has_text(text, "workspace")) return std::nullopt;
  const PresetFile file = read_required(path, Strength::project, read_preset_text);
  const TomlNode* table = file.root.find("workspace");
  if (table == nullptr) return std::nullopt;
  table->allow_only({"members", "exclude"});
  const auto strings = [](const TomlNode* node) {
    return node != nullptr ? node->strings() : Words();
  };
  const TomlNode* patterns = table->find("members");
  Workspace workspace{path, strings(patterns), strings(table->find("exclude")),
                      (patterns != nullptr ? patterns : table)->place};
  if (workspace.patterns.empty()) {
    throw usage_error("the workspace has no members",
                      R"(list their folders: members = ["a", "libs/*"])")
        .at(workspace.place);
  }
  if (const TomlNode* members = file.root.find("member")) {
    for (const TomlNode& member : members->table()) {
      const TomlNode* preset = member.find("preset");
      workspace.members.push_back({lower(member.name), strings(member.find("needs")),
                                   preset != nullptr ? preset->string() : "", member.place});
    }
  }
  return workspace;
}

Words built_in_presets() {
  Words names;
  for (const EmbeddedFile& file : embedded_files()) {
    const std::string name = Path(file.name).stem().string();
    if (file.name.starts_with("presets/") && !name.starts_with('_')) names.push_back(name);
  }
  return names;
}

Preset load_preset(const Selection& selection) {
  Preset preset;
  Linker linker(preset.options);
  Files files = read_files(selection);
  if (!selection.workspace_file.empty()) add_workspace(selection, files);
  for (PresetFile& file : files) {
    merge_header(file, preset);
    link_layer(file.layer, selection, linker);
  }
  if (!selection.config_folder.empty()) add_user_config(selection, linker, files, preset);
  give_up_later_names(preset);
  for (PresetFile& file : files) {
    preset.files.push_back(file.label);
    preset.layers.push_back(file.layer);
  }
  add_profiles(files, selection, linker, preset);
  return preset;
}

}  // namespace gpubuild::preset
