#include "gpubuild/builddir/makers.hpp"

#include <set>

#include "gpubuild/base/shell_words.hpp"

namespace gpubuild::builddir {
namespace {

bool sets_up_python(const std::string& program, const Words& words) {
  static const Words k_tools{"pip", "pip3", "venv", "virtualenv", "ensurepip"};
  const bool runs_module = program.starts_with("python") && words.size() > 2 && words[1] == "-m";
  return contains(k_tools, runs_module ? words[2] : program);
}

Maker maker_of_text(std::string_view text, const Path& folder, int depth);

Maker maker_of_command(const Words& words, const Path& folder, int depth) {
  static const Words k_file_tools =
      split(": true cd pwd set test [ echo printf touch mkdir rm cp mv ln cat chmod sed sleep date "
            "tar unzip gzip xz");
  const std::string program = Path(words[0]).filename().string();
  const std::string first = words.size() > 1 ? words[1] : "";
  const std::string second = words.size() > 2 ? words[2] : "";
  if (contains(k_file_tools, program)) return Maker::file_tools;
  if (contains(Words{"curl", "wget"}, program) || sets_up_python(program, words) ||
      (program == "git" && (contains(words, "clone") || contains(words, "submodule")))) {
    return Maker::download;
  }
  if ((program == "cmake" || program == "$(CMAKE_COMMAND)") && first == "-E")
    return contains(Words{"env", "chdir", "time"}, second) ? Maker::any_command : Maker::file_tools;
  if ((program != "sh" && program != "bash") || depth > 2) return Maker::any_command;
  const auto script = first == "-c" ? second : read_file(folder / first, 1 << 16);
  return script ? maker_of_text(*script, folder, depth + 1) : Maker::any_command;
}

Maker maker_of_text(std::string_view text, const Path& folder, int depth) {
  Maker maker = Maker::file_tools;
  Path cwd = folder;
  for (const Words& words : simple_commands(text)) {
    const std::string all = replace_all(join(words, " "), "$(CMAKE_COMMAND)", "");
    const Maker one = maker_of_command(words, cwd, depth);
    if (one == Maker::any_command || has_text(all, "$(") || has_text(all, "`"))
      return Maker::any_command;
    if (one == Maker::download) maker = one;
    if (words[0] == "cd") cwd /= words.back();
  }
  return maker;
}

// ExternalProject names its stamps NAME-STEP. Empty for another file.
std::string external_step(const Path& file, const std::set<Path>& first_stamps) {
  const std::string name = file.generic_string();
  const size_t dash = name.rfind('-');
  const bool is_stamp =
      dash != std::string::npos && first_stamps.contains(name.substr(0, dash) + "-mkdir");
  return is_stamp ? name.substr(dash + 1) : "";
}

}  // namespace

std::vector<Words> simple_commands(std::string_view text) {
  std::vector<Words> commands(1);
  size_t end = 0;
  for (const ShellWord& word : scan_shell_words(text, Quoting::posix)) {
    if (has_text(text.substr(end, word.begin - end), "\n")) commands.emplace_back();
    end = word.end;
    const std::string_view raw = text.substr(word.begin, word.end - word.begin);
    const bool is_operator = raw.find_first_not_of("&|;") == std::string_view::npos;
    if (!is_operator) commands.back().push_back(word.text);
    if (is_operator || raw.ends_with(';')) commands.emplace_back();
  }
  std::erase_if(commands, [](const Words& words) {
    const std::string all = join(words, " ");
    return words.empty() || words[0].starts_with('#') || has_text(all, " launch --turn ") ||
           has_text(all, " launch --recipe ") || has_text(all, " launch --exports");
  });
  return commands;
}

std::vector<Maker> makers_of(const cmake::BuildGraph& graph) {
  using Kind = cmake::Edge::Kind;
  std::set<Path> first_stamps;
  for (const cmake::Edge& edge : graph) {
    if (edge.outputs[0].string().ends_with("-mkdir")) first_stamps.insert(edge.outputs[0]);
  }
  const auto maker_of_custom = [&](const cmake::Edge& edge) {
    const std::string step = external_step(edge.outputs[0], first_stamps);
    if (step.empty()) return maker_of_text(edge.command, edge.outputs[0].parent_path(), 0);
    const bool gets_sources =
        contains(Words{"mkdir", "download", "update", "patch"}, split_once(step, "_").first);
    return gets_sources ? Maker::download : Maker::nested_build;
  };
  std::vector<Maker> makers;
  for (const cmake::Edge& edge : graph) {
    makers.push_back(edge.kind == Kind::compile  ? Maker::compiler
                     : edge.kind == Kind::link   ? Maker::linker
                     : edge.kind == Kind::custom ? maker_of_custom(edge)
                                                 : Maker::unknown);
  }
  return makers;
}

}  // namespace gpubuild::builddir
