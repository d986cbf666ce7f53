#include "gpubuild/model/cmake/install_script.hpp"

#include "gpubuild/model/cmake/cache.hpp"
#include "gpubuild/model/cmake/listfile.hpp"

namespace gpubuild::cmake {
namespace {

class InstallReader {
public:
  explicit InstallReader(const Path& build_dir)
      : m_build_dir(build_dir), m_prefix(install_destination(build_dir, "").generic_string()) {}

  InstallRules read() {
    add_script(m_build_dir / "cmake_install.cmake");
    return m_rules;
  }

private:
  void add_script(const Path& script) {
    if (contains(m_scripts, script)) return;
    m_scripts.push_back(script);
    const std::string text = read_file(script).value_or("");
    m_rules.digest = digest(m_rules.digest + text);
    for (const Call& call : parse_listfile(text)) {
      if (call.arguments.empty()) continue;
      if (call.name == "include") add_script(call.arguments[0]);
      if (call.name == "file" && call.arguments[0] == "INSTALL") add_rule(call.arguments);
    }
  }

  // file(INSTALL DESTINATION folder TYPE kind [RENAME name] ... FILES source... [filters])
  void add_rule(const Words& words) {
    const std::string named =
        replace_all(word_after(words, "DESTINATION"), "${CMAKE_INSTALL_PREFIX}", m_prefix);
    if (named.empty() || has_text(named, "${")) return;
    const Path folder = absolute_from(m_build_dir, named);
    const auto files = std::find(words.begin(), words.end() - 1, "FILES");
    for (auto word = files + 1; word != words.end() && Path(*word).is_absolute(); ++word) {
      const Path source = *word;
      const Path name = word_after(words, "RENAME").empty() ? source.filename()
                                                            : Path(word_after(words, "RENAME"));
      if (!is_folder(source)) {
        add_file(source, folder / name);
        continue;
      }
      const Path whole = absolute_from({}, source);
      for (const Path& file : files_below(whole))
        add_file(file, folder / name / file.lexically_relative(whole));
    }
  }

  void add_file(const Path& source, const Path& destination) {
    const auto entry = m_rules.sources.try_emplace(destination.lexically_normal(), source).first;
    if (entry->second != source) entry->second.clear();
  }

  Path m_build_dir;
  std::string m_prefix;
  std::vector<Path> m_scripts;
  InstallRules m_rules;
};

}  // namespace

InstallRules read_install_rules(const Path& build_dir) {
  return InstallReader(build_dir).read();
}

}  // namespace gpubuild::cmake
