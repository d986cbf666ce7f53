#include "gpubuild/model/cmake/side_effects.hpp"

#include "gpubuild/base/environment.hpp"
#include "gpubuild/base/files.hpp"
#include "gpubuild/model/cmake/listfile.hpp"

namespace gpubuild::cmake {
namespace {

std::string argument_at(const Call& call, size_t index) {
  return index < call.arguments.size() ? call.arguments[index] : "";
}

Words names_read_by(const Call& call) {
  static const Words k_readers = split("READ STRINGS MD5 SHA1 SHA256 SHA512 COPY_FILE");
  if (call.name == "execute_process") return call.arguments;
  const bool reads = call.name == "file" && contains(k_readers, argument_at(call, 0));
  return reads ? Words{argument_at(call, 1)} : Words();
}

std::string name_written_by(const Call& call) {
  const std::string mode = argument_at(call, 0);
  if (call.name == "configure_file") return argument_at(call, 1);
  if (call.name == "generate_export_header") {
    const std::string name = word_after(call.arguments, "EXPORT_FILE_NAME");
    return name.empty() ? "*_export.h" : name;
  }
  if (call.name != "file") return {};
  if (mode == "WRITE") return argument_at(call, 1);
  if (mode == "COPY_FILE") return argument_at(call, 2);
  return mode == "CONFIGURE" || mode == "GENERATE" ? word_after(call.arguments, "OUTPUT") : "";
}

bool asks_the_disk(const Call& call) {
  return find_where(call.arguments, [](const std::string& word) {
    return word == "EXISTS" || word == "IS_NEWER_THAN" || word == "IS_DIRECTORY";
  });
}

class ScriptScanner {
public:
  ScriptScanner(const Path& script, const Path& source_dir, SideEffects& effects)
      : m_script(script), m_source_dir(source_dir), m_effects(effects) {}

  void scan() {
    for (const Call& call : parse_listfile(read_file(m_script).value_or(""))) {
      follow_conditions(call);
      if (call.name == "set" && call.arguments.size() > 1)
        m_variables[call.arguments[0]] = expanded(call.arguments[1], false);
      for (const std::string& name : names_read_by(call)) add_read(expanded(name, true));
      const Path written = Path(expanded(name_written_by(call), true)).filename();
      const bool is_guarded = m_has_seen_stamp || contains(m_conditions, true);
      if (is_header(written) && (is_guarded || written.stem() != "*")) {
        append_new(is_guarded ? m_effects.guarded_headers : m_effects.written_headers,
                   written.string());
      }
    }
  }

private:
  void follow_conditions(const Call& call) {
    if (call.name == "if") m_conditions.push_back(false);
    if (m_conditions.empty()) return;
    if (call.name == "endif") m_conditions.pop_back();
    if ((call.name == "if" || call.name == "elseif") && asks_the_disk(call)) {
      m_conditions.back() = true;
      // What an earlier configure left may decide over all that follows.
      const std::string text = expanded(join(call.arguments, " "), false);
      m_has_seen_stamp = m_has_seen_stamp || has_text(text, "BINARY_DIR");
    }
  }

  // With the variables that this file has set; the others stay, or become stars.
  std::string expanded(std::string_view text, bool with_stars) const {
    constexpr size_t k_longest_path = 4096;
    std::string result;
    while (has_text(text, "${") && result.size() < k_longest_path) {
      const auto [before, rest] = split_once(text, "${");
      const auto [name, after] = split_once(rest, "}");
      const auto known = m_variables.find(name);
      result.append(before) +=
          known != m_variables.end() ? known->second : "${" + std::string(name) + "}";
      text = after;
    }
    result.append(text);
    for (size_t at = 0; with_stars && (at = result.find("${")) != std::string::npos;)
      result.replace(at, std::min(result.find('}', at), result.size()) + 1 - at, "*");
    return result;
  }

  // The folder before the name is not known, so each from the script's own to the top is tried.
  void add_read(std::string_view name) {
    if (name.starts_with("*/")) name.remove_prefix(2);
    if (name.empty() || name.find_first_of("*\n") != std::string_view::npos) return;
    for (Path folder = m_script.parent_path();; folder = folder.parent_path()) {
      const Path file = absolute_from(folder, name);
      if (is_file(file) && !Path(name).is_absolute()) append_new(m_effects.read, file);
      if (folder == m_source_dir || !folder.has_relative_path()) return;
    }
  }

  const Path& m_script;
  const Path& m_source_dir;
  SideEffects& m_effects;
  TextMap m_variables;
  std::vector<char> m_conditions;  // of each open if(): whether it asks the disk
  bool m_has_seen_stamp = false;
};

}  // namespace

bool SideEffects::writes_header(const Path& file) const {
  const auto fits = [&](const std::string& pattern) {
    return matches_pattern(file.filename().string(), pattern);
  };
  return find_where(written_headers, fits) && !find_where(guarded_headers, fits);
}

SideEffects side_effects_of(const std::vector<Path>& inputs, const Path& source_dir) {
  SideEffects effects;
  for (const Path& file : inputs) {
    if (is_header(file.stem())) {
      append_new(effects.written_headers, file.stem().string());
    } else if (is_script(file) && is_within(file, source_dir)) {
      ScriptScanner(file, source_dir, effects).scan();
    }
  }
  return effects;
}

std::vector<Path> with_included_scripts(const Path& script) {
  std::vector<Path> scripts{script};
  for (size_t at = 0; at < scripts.size(); ++at) {
    const Path folder = scripts[at].parent_path();
    for (const Call& call : parse_listfile(read_file(scripts[at]).value_or(""))) {
      const std::string name =
          replace_all(argument_at(call, 0), "${CMAKE_CURRENT_LIST_DIR}", folder.generic_string());
      if (call.name == "include" && is_file(folder / name))
        append_new(scripts, absolute_from(folder, name));
    }
  }
  return scripts;
}

bool is_script(const Path& file) {
  // A name such as config.h.cmake is a template's.
  return file.filename() == "CMakeLists.txt" ||
         (file.extension() == ".cmake" && !file.stem().has_extension());
}

bool is_header(const Path& file) {
  static const Words k_extensions = split(".h .hh .hpp .hxx .cuh .inc .inl .ipp .tpp .def");
  return contains(k_extensions, file.extension().string());
}

}  // namespace gpubuild::cmake
