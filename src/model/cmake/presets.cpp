// Reads a preset as `cmake --preset` does, since CMake cannot be asked for one without configuring:
//
// 1. Collect the presets of the two top files and of all that they include.
// 2. Merge the chosen one with its ancestors. The first to give a field wins.
// 3. Expand macros in the result, so that an inherited one means the chosen preset.
//
// Only what is used is checked: CMake also refuses faults in other presets.
#include "gpubuild/model/cmake/presets.hpp"

#include <regex>

#include "gpubuild/base/error.hpp"
#include "gpubuild/base/json.hpp"
#include "gpubuild/base/os/system.hpp"
#include "gpubuild/base/text.hpp"

namespace gpubuild::cmake {
namespace {

const std::string k_toolchain_variable = "CMAKE_TOOLCHAIN_FILE";

// A field of the wrong type, like any other fault, is the user's and lies in that file.
template <typename Function>
auto in_file(const Path& file, Function function) {
  try {
    return at_place(file.generic_string(), function);
  } catch (const Json::exception& error) {
    throw usage_error(complaint_of(error), "`cmake --list-presets` says more")
        .at(file.generic_string());
  }
}

// The newest version of the files whose fields are listed below, from CMake 4.4's schema.json.
constexpr int k_newest_presets_version = 12;

// `kind` is the name of the field that holds the object, or empty for the preset itself.
void check_preset_fields(const Json& object, const std::string& kind, const std::string& preset) {
  constexpr std::string_view k_diagnostics =
      "author deprecated dev experimental installAbsoluteDestination policy uninitialized "
      "unusedCli";
  static const TextMap k_fields{
      {"", "name hidden inherits condition vendor displayName description generator architecture "
           "toolset toolchainFile graphviz binaryDir installDir cmakeExecutable cacheVariables "
           "environment warnings errors debug trace"},
      {"architecture", "value strategy"},
      {"toolset", "value strategy"},
      {"cacheVariables", "type value"},
      {"condition", "type value lhs rhs string list regex conditions condition"},
      {"warnings", format("{} systemVars", k_diagnostics)},
      {"errors", std::string(k_diagnostics)},
      {"debug", "output tryCompile find"},
      {"trace", "mode format source redirect"}};
  if (!object.is_object() || !k_fields.contains(kind)) return;
  const Words known = split(k_fields.at(kind));
  for (const auto& field : object.items()) {
    const std::string& key = field.key();
    if (key == "$comment") continue;
    if (!contains(known, key)) {
      throw usage_error(format("unknown field '{}' in {}the configure preset '{}'", key,
                               kind.empty() ? "" : format("`{}` of ", kind), preset),
                        did_you_mean(key, known));
    }
    if (key == "cacheVariables" || key == "conditions") {
      for (const Json& item : field.value())
        check_preset_fields(item, key == "conditions" ? "condition" : key, preset);
    } else {
      check_preset_fields(field.value(), key, preset);
    }
  }
}

class Macros {
public:
  // `preset` is empty for the names of included files.
  Macros(const Path& source_dir, const Path& file, const Json& preset, const Environment& parent)
      : m_own(preset.value("environment", Json::object())), m_parent(parent) {
    const TextMap systems{
        {"linux", "Linux"}, {"windows", "Windows"}, {"macos", "Darwin"}, {"solaris", "SunOS"}};
    m_values = {{"sourceDir", source_dir.generic_string()},
                {"sourceParentDir", source_dir.parent_path().generic_string()},
                {"sourceDirName", source_dir.filename().string()},
                {"fileDir", file.parent_path().generic_string()},
                {"presetName", preset.value("name", "")},
                {"generator", preset.value("generator", "")},
                {"hostSystemName", lookup(systems, os::family())},
                {"pathListSep", os::path_separator()},
                {"dollar", "$"}};
  }

  std::string operator()(const std::string& text) { return expand(text, 0); }

private:
  std::string expand(std::string_view text, int depth) {
    constexpr int k_most_expansions = 10000;
    constexpr size_t k_longest_value = 128 << 10;
    std::string result;
    for (size_t dollar = 0; (dollar = text.find('$')) != std::string_view::npos;) {
      if (depth > 32 || result.size() > k_longest_value || ++m_expansions > k_most_expansions)
        throw usage_error("the configure preset's macros expand without end",
                          "look for an entry of `environment` that names itself; $penv{NAME} is "
                          "the shell's value");
      result += text.substr(0, dollar);
      text.remove_prefix(dollar);
      const auto opens = [&](std::string_view opening) { return text.starts_with(opening); };
      if (!opens("${") && !opens("$env{") && !opens("$penv{") && !opens("$vendor{")) {
        const std::string_view plain = text.substr(0, opens("$$") ? 2 : 1);
        result += plain;
        text.remove_prefix(plain.size());
        continue;
      }
      const size_t close = text.find('}');
      if (close == std::string_view::npos)
        throw usage_error(format("the macro in '{}' has no closing brace", text),
                          "add the }, or write ${dollar} for a plain dollar sign");
      const auto [space, name] = split_once(text.substr(1, close - 1), "{");
      result += value_of(space, std::string(name), depth);
      text.remove_prefix(close + 1);
    }
    return result.append(text);
  }

  std::string value_of(std::string_view space, const std::string& name, int depth) {
    if (space == "env" && m_own.contains(name) && !m_own[name].is_null())
      return expand(m_own[name].get<std::string>(), depth + 1);
    if (space.ends_with("env")) return lookup(m_parent, name);
    if (space.empty() && m_values.contains(name)) return m_values.at(name);
    Words names;
    for (const auto& known : m_values) names.push_back(known.first);
    throw usage_error(format("unknown macro ${}{{{}}} in the configure preset", space, name),
                      space.empty() ? did_you_mean(name, names) : "");
  }

  Json m_own;
  const Environment& m_parent;
  TextMap m_values;
  int m_expansions = 0;
};

bool matches(const std::string& text, const std::string& pattern) {
  constexpr size_t k_longest = 8 << 10;  // std::regex recurses for each character
  if (text.size() + pattern.size() > k_longest)
    throw usage_error("the text that a condition matches is too long");
  try {
    return std::regex_search(text, std::regex(pattern));
  } catch (const std::regex_error&) {
    throw usage_error(format("'{}' is not a regular expression", pattern));
  }
}

bool holds(const Json& condition, Macros& expand) {
  if (!condition.is_object()) return condition.is_null() || condition.get<bool>();
  const std::string type = condition.at("type");
  const auto text = [&](const char* key) { return expand(condition.at(key)); };
  if (type == "const") return condition.at("value").get<bool>();
  if (type == "not") return !holds(condition.at("condition"), expand);
  if (type == "equals" || type == "notEquals")
    return (text("lhs") == text("rhs")) == (type == "equals");
  if (type == "matches" || type == "notMatches")
    return matches(text("string"), text("regex")) == (type == "matches");
  if (type == "inList" || type == "notInList") {
    const auto is_it = [&](const Json& item) { return expand(item) == text("string"); };
    return (find_where(condition.at("list"), is_it) != nullptr) == (type == "inList");
  }
  if (type != "anyOf" && type != "allOf")
    throw usage_error(format("unknown type of condition '{}'", type));
  const bool decisive = type == "anyOf";
  const auto decides = [&](const Json& part) { return holds(part, expand) == decisive; };
  return (find_where(condition.at("conditions"), decides) != nullptr) == decisive;
}

void fill_from(Json& merged, const Json& ancestor) {
  for (const auto& field : ancestor.items()) {
    const std::string& key = field.key();
    Json value = field.value();
    if (value.is_null() || value == Json("")) continue;
    if ((key == "architecture" || key == "toolset") && value.is_string())
      value = Json::object({{"value", value}});
    if (!value.is_object() || key == "condition") {
      merged.emplace(key, std::move(value));
      continue;
    }
    // Here null is a value: it keeps the ancestors' from being used.
    for (const auto& entry : value.items()) merged[key].emplace(entry.key(), Json(entry.value()));
  }
}

Words arguments_of(const Json& preset) {
  struct Switch {
    const char* group;
    const char* name;
    std::string_view on;
    std::string_view off;
  };
  // An option also sets the categories below its own, so `author` comes before those. Where CMake
  // 4.4 has a new spelling, the old one is used, which every release knows.
  constexpr Switch k_switches[] = {
      {"warnings", "dev", "-Wdev", "-Wno-dev"},
      {"errors", "dev", "-Werror=dev", "-Wno-error=dev"},
      {"warnings", "author", "-Wdev", "-Wno-dev"},
      {"errors", "author", "-Werror=dev", "-Wno-error=dev"},
      {"warnings", "deprecated", "-Wdeprecated", "-Wno-deprecated"},
      {"errors", "deprecated", "-Werror=deprecated", "-Wno-error=deprecated"},
      {"warnings", "experimental", "-Wexperimental", "-Wno-experimental"},
      {"errors", "experimental", "-Werror=experimental", "-Wno-error=experimental"},
      {"warnings", "installAbsoluteDestination", "-Winstall-absolute-destination",
       "-Wno-install-absolute-destination"},
      {"errors", "installAbsoluteDestination", "-Werror=install-absolute-destination",
       "-Wno-error=install-absolute-destination"},
      {"warnings", "policy", "-Wpolicy", "-Wno-policy"},
      {"errors", "policy", "-Werror=policy", "-Wno-error=policy"},
      {"warnings", "uninitialized", "--warn-uninitialized", "-Wno-uninitialized"},
      {"errors", "uninitialized", "-Werror=uninitialized", "-Wno-error=uninitialized"},
      {"warnings", "unusedCli", "-Wunused-cli", "--no-warn-unused-cli"},
      {"errors", "unusedCli", "-Werror=unused-cli", "-Wno-error=unused-cli"},
      {"warnings", "systemVars", "--check-system-vars", ""},
      {"debug", "output", "--debug-output", ""},
      {"debug", "tryCompile", "--debug-trycompile", ""},
      {"debug", "find", "--debug-find", ""}};
  Words arguments;
  for (const auto& [key, option] : {std::pair("architecture", "-A"), {"toolset", "-T"}}) {
    // With the strategy "external", an IDE sets the value up and CMake is not given it.
    const Json field = preset.value(key, Json::object());
    if (field.value("strategy", "set") == "set" && !field.value("value", "").empty())
      arguments.push_back(option + field.value("value", ""));
  }
  for (const Switch& known : k_switches) {
    const Json group = preset.value(known.group, Json::object());
    if (group.contains(known.name))
      arguments.emplace_back(group[known.name].get<bool>() ? known.on : known.off);
  }
  std::erase(arguments, "");
  return arguments;
}

std::vector<Definition> variables_of(const Json& preset, Macros& expand) {
  Json all = preset.value("cacheVariables", Json::object());
  if (preset.contains("toolchainFile")) all[k_toolchain_variable] = preset["toolchainFile"];
  if (preset.contains("installDir")) all["CMAKE_INSTALL_PREFIX"] = preset["installDir"];
  std::vector<Definition> variables;
  for (const auto& entry : all.items()) {
    if (entry.value().is_null()) continue;
    const bool is_typed = entry.value().is_object();
    const Json& value = is_typed ? entry.value().at("value") : entry.value();
    const std::string own_type = value.is_boolean() ? "BOOL" : "";
    variables.push_back({entry.key(), is_typed ? entry.value().value("type", "") : own_type,
                         !value.is_boolean() ? expand(value)
                         : value.get<bool>() ? "TRUE"
                                             : "FALSE"});
  }
  return variables;
}

class PresetFiles {
public:
  // `kind` is "configure" or "test".
  PresetFiles(Path source_dir, const Environment& environment, std::string kind = "configure")
      : m_source_dir(std::move(source_dir)), m_environment(environment), m_kind(std::move(kind)) {
    for (const char* file : {"CMakePresets.json", "CMakeUserPresets.json"}) {
      if (path_exists(m_source_dir / file)) add_file(m_source_dir / file);
    }
    if (m_files.empty())
      throw usage_error(format("there is no CMakePresets.json in {}", m_source_dir),
                        "leave --cmake-preset out; a preset of gpubuild's is chosen with --preset");
  }

  ConfigurePreset read(const std::string& name) const {
    const Declared* chosen = find_named(m_presets, name);
    if (chosen == nullptr)
      throw usage_error(format("unknown configure preset '{}'", name), choices(name));
    if (const std::string reason = why_unusable(*chosen); !reason.empty()) {
      throw usage_error(format("the configure preset '{}' {}", name, reason), choices(""))
          .at(chosen->file.generic_string());
    }
    return in_file(chosen->file, [&] { return evaluate(*chosen); });
  }

  // Refuses an unknown field in that preset or its ancestors, since what it means would be left
  // out.
  void check_fields(const std::string& name) const {
    const Declared* chosen = find_named(m_presets, name);
    if (chosen == nullptr) return;
    std::vector<const Declared*> lineage;
    in_file(chosen->file, [&] { add_lineage(*chosen, {}, lineage); });
    for (const Declared* preset : lineage) {
      if (preset->version <= k_newest_presets_version)
        in_file(preset->file, [&] { check_preset_fields(preset->fields, "", preset->name); });
    }
  }

  Words usable_names() const {
    Words names;
    for (const Declared& preset : m_presets) {
      if (why_unusable(preset).empty()) names.push_back(preset.name);
    }
    return names;
  }

  // A text field of a preset that exists, with what it inherits.
  std::string field_of(const std::string& name, const char* pointer) const {
    const Declared& preset = *find_named(m_presets, name);
    return in_file(preset.file,
                   [&] { return merged(preset).value(Json::json_pointer(pointer), ""); });
  }

private:
  struct Declared {
    std::string name;
    Path file;
    Json fields;
    int version = 0;  // of the file
  };

  void add_file(const Path& file) {
    if (contains(m_files, real_path(file))) return;
    m_files.push_back(real_path(file));
    const auto text = read_file(file);
    if (!text) throw usage_error(format("cannot read {}", file));
    in_file(file, [&] {
      const Json root = parse_json_file(*text, file.generic_string());
      const int version = root.value("version", 0);
      for (const Json& preset : root.value(m_kind + "Presets", Json::array()))
        add_preset(version >= 12 ? with_own_folder(preset, file) : preset, file, version);
      Macros expand(m_source_dir, file, Json::object(), m_environment);
      for (const Json& name : root.value("include", Json::array()))
        add_file(absolute_from(file.parent_path(), expand(name)));
    });
  }

  // Before version 12, ${fileDir} is the folder of the chosen preset, wherever the macro stands.
  static Json with_own_folder(const Json& preset, const Path& file) {
    const std::string folder = json_line(file.parent_path().generic_string());
    return parse_json(
        replace_all(json_line(preset), "${fileDir}", folder.substr(1, folder.size() - 2)));
  }

  void add_preset(const Json& fields, const Path& file, int version) {
    const std::string name = fields.at("name");
    if (find_named(m_presets, name) != nullptr)
      throw usage_error(format("there are two {} presets named '{}'", m_kind, name),
                        "rename one of them");
    m_presets.push_back({name, file, fields, version});
  }

  // The preset, then each parent with its own ancestors. `descendants` led here.
  void add_lineage(const Declared& preset, Words descendants,
                   std::vector<const Declared*>& lineage) const {
    constexpr size_t k_most_generations = 100;
    if (contains(descendants, preset.name) || descendants.size() > k_most_generations)
      throw usage_error(format("the {} preset '{}' inherits without end", m_kind, preset.name),
                        "break the circle in `inherits`");
    if (contains(lineage, &preset)) return;
    lineage.push_back(&preset);
    descendants.push_back(preset.name);
    for (const Json& entry : preset.fields.value("inherits", Json::array())) {
      const std::string name = entry;
      const Declared* parent = find_named(m_presets, name);
      if (parent == nullptr) {
        throw usage_error(format("'{}' inherits from the unknown preset '{}'", preset.name, name),
                          did_you_mean(name, names_of(m_presets)));
      }
      add_lineage(*parent, descendants, lineage);
    }
  }

  Json merged(const Declared& preset) const {
    std::vector<const Declared*> lineage;
    add_lineage(preset, {}, lineage);
    Json fields = Json::object();
    // A null condition counts in the preset itself, but is not inherited.
    if (preset.fields.contains("condition")) fields["condition"] = preset.fields["condition"];
    for (const Declared* ancestor : lineage) fill_from(fields, ancestor->fields);
    return fields;
  }

  std::string why_unusable(const Declared& preset) const {
    return in_file(preset.file, [&]() -> std::string {
      if (preset.fields.value("hidden", false)) return "is hidden";
      Json fields = merged(preset);
      const Json condition = fields.value("condition", Json());
      fields.erase("vendor");
      if (has_text(json_line(fields), "$vendor{")) return "has a macro that only an IDE knows";
      Macros expand(m_source_dir, preset.file, fields, m_environment);
      return holds(condition, expand) ? "" : "is disabled here by its condition";
    });
  }

  std::string choices(const std::string& typed) const {
    const Words names = usable_names();
    if (names.empty()) return "none of the project's configure presets can be used here";
    const std::string guess = typed.empty() ? "" : nearest(typed, names);
    return format("{}the choices are: {}",
                  guess.empty() ? "" : format("did you mean '{}'? If not, ", guess),
                  join(names, ", "));
  }

  ConfigurePreset evaluate(const Declared& chosen) const {
    const Json fields = merged(chosen);
    Macros expand(m_source_dir, chosen.file, fields, m_environment);
    ConfigurePreset preset{.generator = fields.value("generator", ""),
                           .variables = variables_of(fields, expand),
                           .arguments = arguments_of(fields)};
    if (fields.contains("binaryDir"))
      preset.binary_dir = absolute_from(m_source_dir, expand(fields["binaryDir"]));
    for (Definition& variable : preset.variables) {
      if (variable.name == k_toolchain_variable)
        variable.value = find_toolchain_file(variable.value, preset.binary_dir);
      if (variable.name == "CMAKE_INSTALL_PREFIX" && fields.contains("installDir"))
        variable.value = absolute_from(m_source_dir, variable.value).generic_string();
    }
    // Null only drops what the preset would inherit; the shell's value still reaches CMake.
    const Json environment = fields.value("environment", Json::object());
    for (const auto& entry : environment.items()) {
      if (!entry.value().is_null()) preset.environment[entry.key()] = expand(entry.value());
    }
    return preset;
  }

  std::string find_toolchain_file(const std::string& name, const Path& binary_dir) const {
    for (const Path& folder : {binary_dir, m_source_dir}) {
      if (!folder.empty() && is_file(folder / name))
        return absolute_from(folder, name).generic_string();
    }
    return name;
  }

  Path m_source_dir;
  const Environment& m_environment;
  std::string m_kind;
  std::vector<Path> m_files;
  std::vector<Declared> m_presets;
};

}  // namespace

ConfigurePreset read_configure_preset(const Path& source_dir, const std::string& name,
                                      const Environment& environment) {
  const PresetFiles files(source_dir, environment);
  files.check_fields(name);
  return files.read(name);
}

Words test_presets_of(const Path& source_dir, const std::string& configure_preset,
                      const Environment& environment) {
  const PresetFiles files(source_dir, environment, "test");
  Words names = files.usable_names();
  std::erase_if(names, [&](const std::string& name) {
    return files.field_of(name, "/configurePreset") != configure_preset;
  });
  std::stable_partition(names.begin(), names.end(),
                        [&](const std::string& name) { return name == configure_preset; });
  return names;
}

bool names_resource_file(const Path& source_dir, const std::string& test_preset,
                         const Environment& environment) {
  const PresetFiles files(source_dir, environment, "test");
  return !files.field_of(test_preset, "/execution/resourceSpecFile").empty();
}

bool holds_toolchain_of_preset(const Path& folder, const Path& source_dir,
                               const Environment& environment) {
  try {
    const PresetFiles files(source_dir, environment);
    const Words names = files.usable_names();
    return std::any_of(names.begin(), names.end(), [&](const std::string& name) {
      const ConfigurePreset preset = files.read(name);
      const Definition* file = find_named(preset.variables, k_toolchain_variable);
      return file != nullptr && !preset.binary_dir.empty() &&
             real_path(preset.binary_dir) == real_path(folder) && is_file(file->value) &&
             is_within(real_path(file->value), real_path(folder));
    });
  } catch (const Error&) {
    return false;  // presets that are missing or wrong vouch for nothing
  }
}

}  // namespace gpubuild::cmake
