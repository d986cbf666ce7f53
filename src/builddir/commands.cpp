#include "gpubuild/builddir/commands.hpp"

#include <set>

#include "gpubuild/base/secrets.hpp"
#include "gpubuild/base/shell_words.hpp"

namespace gpubuild::builddir {
namespace {

using CommandKind = Command::Kind;

// A custom command as the simple commands that it is made of, without gpubuild's own.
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
    return words.empty() || all.starts_with("printf %s ") || has_text(all, " launch --turn ") ||
           has_text(all, " launch --recipe ") || has_text(all, " launch --exports");
  });
  return commands;
}

CommandKind kind_of_words(const Words& words) {
  static const Words k_file_tools =
      split(": true cd pwd set test [ echo printf touch mkdir rm cp mv ln cat chmod sed sleep date "
            "tar unzip gzip xz");
  static const Words k_fetchers = split("curl wget pip pip3 venv virtualenv ensurepip");
  const auto word = [&](size_t at) { return at < words.size() ? words[at] : ""; };
  const std::string program = Path(words[0]).filename().string();
  const std::string all = replace_all(join(words, " "), "$(CMAKE_COMMAND)", "");
  if (has_text(all, "$(") || has_text(all, "`")) return CommandKind::program;
  if (contains(k_fetchers, program.starts_with("python") && word(1) == "-m" ? word(2) : program) ||
      (program == "git" && (contains(words, "clone") || contains(words, "submodule")))) {
    return CommandKind::download;
  }
  const bool is_cmakes = (program == "cmake" || program == "$(CMAKE_COMMAND)") && word(1) == "-E" &&
                         !contains(Words{"env", "chdir", "time"}, word(2));
  return is_cmakes || contains(k_file_tools, program) ? CommandKind::file_tools
                                                      : CommandKind::program;
}

bool mentions_git(std::string_view text) {
  const Words words = split(lower(text), " \t\r\n\"'`$(){}[]=,;/_");
  return contains(words, "git");
}

class CommandReader {
public:
  CommandReader(const cmake::BuildGraph& graph, const Path& source_dir, const Path& build_dir,
                int jobs)
      : m_source_dir(source_dir), m_build_dir(build_dir), m_jobs(std::to_string(jobs)) {
    for (const cmake::Edge& edge : graph) {
      if (edge.kind == cmake::Edge::Kind::custom)
        m_outputs.insert(edge.outputs.begin(), edge.outputs.end());
    }
  }

  Command read(const cmake::Edge& edge) const {
    Command command{.target = edge.target, .has_inputs = !edge.inputs.empty()};
    for (const Path& file : edge.outputs)
      command.outputs.push_back(cmake::name_in_graph(m_build_dir, file));
    if (edge.kind != cmake::Edge::Kind::custom) {
      command.kind =
          edge.kind == cmake::Edge::Kind::link ? CommandKind::link : CommandKind::byproducts;
      return command;
    }
    const std::vector<Words> parts = simple_commands(edge.command);
    command.kind = kind_of(edge, parts);
    Path cwd = m_build_dir;
    std::string text;
    for (const Words& words : parts) {
      text += shell_join(words) + "\n";
      if (words[0] == "cd") cwd = absolute_from(m_build_dir, words.back());
      for (const std::string& word : words) read_word(word, cwd, words[0] == "cd", command);
      command.runs_git = command.runs_git || mentions_git(join(words, " "));
    }
    command.digest = digest(text);
    command.installs_packages = command.kind == CommandKind::download && has_text(text, "pip");
    for (const Path& input : edge.inputs) {
      const bool is_made = m_outputs.contains(input);
      if ((is_made && !input.has_extension()) || is_folder(input))
        append_new(command.depends_on, input.generic_string());
      if (!is_made && !is_within(input, m_build_dir)) read_script(input, command);
    }
    return command;
  }

private:
  // ExternalProject names its stamps NAME-STEP, and its first step is `mkdir`.
  CommandKind kind_of(const cmake::Edge& edge, const std::vector<Words>& parts) const {
    const std::string name = edge.outputs[0].generic_string();
    if (const size_t dash = name.rfind('-');
        dash != std::string::npos && m_outputs.contains(name.substr(0, dash) + "-mkdir")) {
      const std::string step = name.substr(dash + 1);
      return contains(Words{"mkdir", "download", "update", "patch"}, split_once(step, "_").first)
                 ? CommandKind::download
                 : CommandKind::nested_build;
    }
    if (edge.is_utility()) return CommandKind::utility;
    CommandKind kind = CommandKind::file_tools;
    for (const Words& words : parts) {
      const CommandKind of_part = kind_of_words(words);
      if (of_part == CommandKind::program) return of_part;
      if (of_part == CommandKind::download) kind = of_part;
    }
    return kind;
  }

  void read_word(const std::string& word, const Path& cwd, bool is_cd, Command& command) const {
    const std::string value(has_text(word, "=") ? word.substr(word.find('=') + 1) : word);
    if (value == m_jobs || value == "-j" + m_jobs) command.takes_jobs = command.is_generator();
    if (value.empty() || value.starts_with('-') || value == "cd") return;
    const Path path = absolute_from(cwd, value);
    const bool is_nested = command.kind == CommandKind::nested_build;
    if (is_within(path, m_build_dir)) {
      // Any word passes for a relative path here, and `places` is stored, so a secret must stay
      // out.
      if (!Path(value).is_absolute() && redacted_argument(word) != word) return;
      // A folder that CMake has made for the project belongs to no single command.
      if (path != m_build_dir && (is_nested || !path_exists(path / "CMakeFiles")))
        append_new(command.places, cmake::name_in_graph(m_build_dir, path));
    } else if (is_within(path, m_source_dir) && path != m_source_dir && !m_outputs.contains(path) &&
               (is_nested || !is_cd) && path_exists(path)) {
      append_new(command.names, path.generic_string());
      read_script(path, command);
    }
  }

  static void read_script(const Path& file, Command& command) {
    static const Words k_extensions = split(".py .sh .pl .rb .cmake");
    constexpr size_t k_longest_script = 1 << 16;
    if (!contains(k_extensions, file.extension().string())) return;
    if (file.extension() == ".py") append_new(command.scripts, file.generic_string());
    if (mentions_git(read_file(file, k_longest_script).value_or(""))) command.runs_git = true;
  }

  const Path& m_source_dir;
  const Path& m_build_dir;
  std::string m_jobs;
  std::set<Path> m_outputs;
};

}  // namespace

bool Command::has_script_above(const std::string& file) const {
  return find_where(scripts, [&](const std::string& script) {
    return file.starts_with(std::string_view(script).substr(0, script.rfind('/') + 1));
  });
}

const Words& names_for(Command::Kind /*kind*/) {
  static const Words k_names =
      split("program file-tools utility download nested-build link byproducts");
  return k_names;
}

std::vector<Command> commands_of(const cmake::BuildGraph& graph, const Path& source_dir,
                                 const Path& build_dir, int jobs) {
  const CommandReader reader(graph, source_dir, build_dir, jobs);
  std::vector<Command> commands;
  std::set<Path> seen;  // under Make, each target that needs an output has its rule
  std::set<std::string> downloading;
  for (const cmake::Edge& edge : graph) {
    if (edge.kind == cmake::Edge::Kind::compile || !seen.insert(edge.outputs[0]).second) continue;
    Command& command = commands.emplace_back(reader.read(edge));
    // Make has a target's byproducts in one list, so a download's are told by their target.
    if (command.kind == CommandKind::download && !edge.target.empty())
      downloading.insert(edge.target);
    if (command.kind == CommandKind::byproducts && downloading.contains(edge.target))
      command.kind = CommandKind::download;
  }
  return commands;
}

}  // namespace gpubuild::builddir
