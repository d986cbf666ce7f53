#include "gpubuild/cmake/presets.hpp"

#include "gpubuild/os/system.hpp"
#include "gpubuild/util/error.hpp"
#include "gpubuild/util/json.hpp"

namespace gpubuild::cmake {
namespace {

constexpr int k_most_expansions = 10000;
constexpr size_t k_longest_value = 128 << 10;

class PresetReader {
public:
  PresetReader(Path source_dir, std::string name, const Environment& environment)
      : m_source_dir(std::move(source_dir)),
        m_name(std::move(name)),
        m_parent_environment(environment) {}

  ConfigurePreset read() {
    for (const char* file : {"CMakePresets.json", "CMakeUserPresets.json"}) {
      if (path_exists(m_source_dir / file)) add_file(m_source_dir / file);
    }
    if (m_files.empty())
      throw usage_error(format("there is no CMakePresets.json in {}", m_source_dir));
    inherit(m_name);

    ConfigurePreset preset{m_merged.value("generator", ""),
                           expand(m_merged.value("binaryDir", ""))};
    for (const auto& [key, variable] : {std::pair("toolchainFile", "CMAKE_TOOLCHAIN_FILE"),
                                        {"installDir", "CMAKE_INSTALL_PREFIX"}}) {
      if (m_merged.contains(key))
        preset.variables.push_back(
            {variable, "", absolute_from(m_source_dir, expand(m_merged[key])).generic_string()});
    }
    for (const auto& entry : m_variables.items()) {
      const bool is_typed = entry.value().is_object();
      const Json& value = is_typed ? entry.value().at("value") : entry.value();
      if (value.is_null()) continue;
      preset.variables.push_back({entry.key(), is_typed ? entry.value().value("type", "") : "",
                                  !value.is_boolean() ? expand(value)
                                  : value.get<bool>() ? "TRUE"
                                                      : "FALSE"});
    }
    for (const auto& entry : m_environment.items()) {
      if (!entry.value().is_null()) preset.environment[entry.key()] = expand(entry.value());
    }
    return preset;
  }

private:
  void add_file(const Path& file) {
    if (contains(m_files, file)) return;
    m_files.push_back(file);
    const Json root = read_json(file);
    if (!root.is_object())
      throw usage_error("this file is missing or is not valid JSON").at(file.generic_string());
    for (const Json& preset : root.value("configurePresets", Json::array())) {
      const std::string text =
          replace_all(json_line(preset), "${fileDir}",
                      trim(json_line(file.parent_path().generic_string()), "\""));
      m_presets.emplace(preset.at("name"), parse_json(text));
    }
    for (const Json& name : root.value("include", Json::array()))
      add_file(absolute_from(file.parent_path(), expand(name)));
  }

  // The first to give a field wins: the preset itself, then its parents in order.
  void inherit(const std::string& name) {
    if (!m_presets.contains(name)) {
      Words visible;
      for (const auto& [known, preset] : m_presets) {
        if (!preset.value("hidden", false)) visible.push_back(known);
      }
      throw usage_error(format("unknown configure preset '{}'", name), did_you_mean(name, visible));
    }
    if (contains(m_inherited, name)) return;
    m_inherited.push_back(name);
    const Json& preset = m_presets.at(name);
    const auto fill = [](Json& merged, const Json& more) {
      for (const auto& entry : more.items()) merged.emplace(entry.key(), Json(entry.value()));
    };
    fill(m_merged, preset);
    fill(m_variables, preset.value("cacheVariables", Json::object()));
    fill(m_environment, preset.value("environment", Json::object()));
    for (const Json& parent : preset.value("inherits", Json::array())) inherit(parent);
  }

  std::string macro(std::string_view space, const std::string& name, int depth) {
    if (space == "env" && m_environment.contains(name))
      return m_environment[name].is_null() ? "" : expand(m_environment[name], depth + 1);
    if (!space.empty()) return lookup(m_parent_environment, name);
    const Environment systems{{"linux", "Linux"}, {"windows", "Windows"}, {"macos", "Darwin"}};
    const Environment macros{{"sourceDir", m_source_dir.generic_string()},
                             {"sourceParentDir", m_source_dir.parent_path().generic_string()},
                             {"sourceDirName", m_source_dir.filename().string()},
                             {"presetName", m_name},
                             {"generator", m_merged.value("generator", "")},
                             {"hostSystemName", lookup(systems, os::family())},
                             {"pathListSep", os::path_separator()},
                             {"dollar", "$"}};
    if (!macros.contains(name))
      throw usage_error(format("unknown macro ${{{}}} in the configure preset", name));
    return macros.at(name);
  }

  std::string expand(const std::string& text, int depth = 0) {
    std::string result;
    for (size_t at = 0; at < text.size(); ++at) {
      if (depth > 32 || result.size() > k_longest_value || m_expansions > k_most_expansions) {
        throw usage_error("the configure preset's macros expand without end");
      }
      const size_t open = text[at] == '$' ? text.find('{', at) : std::string::npos;
      const size_t close = text.find('}', open);
      const std::string space =
          close == std::string::npos ? "none" : text.substr(at + 1, open - at - 1);
      if (contains(Words{"", "env", "penv"}, space)) {
        ++m_expansions;
        result += macro(space, text.substr(open + 1, close - open - 1), depth);
        at = close;
      } else {
        result += text[at];
      }
    }
    return result;
  }

  Path m_source_dir;
  std::string m_name;
  const Environment& m_parent_environment;
  std::vector<Path> m_files;
  std::map<std::string, Json> m_presets;
  Words m_inherited;
  Json m_merged = Json::object();
  Json m_variables = Json::object();
  Json m_environment = Json::object();
  int m_expansions = 0;
};

}  // namespace

ConfigurePreset read_configure_preset(const Path& source_dir, const std::string& name,
                                      const Environment& environment) {
  try {
    return PresetReader(source_dir, name, environment).read();
  } catch (const Json::exception& error) {
    throw usage_error(std::string(split_once(error.what(), "] ").second),
                      "`cmake --list-presets` says more")
        .at("CMakePresets.json");
  }
}

}  // namespace gpubuild::cmake
