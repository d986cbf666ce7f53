#include "shims.hpp"

#include "gpubuild/base/os/file.hpp"
#include "gpubuild/base/os/system.hpp"
#include "gpubuild/compiler/launcher.hpp"
#include "gpubuild/compiler/record.hpp"
#include "gpubuild/compiler/run.hpp"

namespace gpubuild::compiler {
namespace {

// In the shims' folder: the user's cache, and then each link's path with that of its compiler.
constexpr std::string_view k_table_file = "gpubuild-shims";
constexpr std::string_view k_reached_marker = "reached";
constexpr std::string_view k_trial_marker = "compile-nothing";
const Words k_gpu_compilers{"nvcc", "hipcc"};
// The folder for PATH. The other links have one each, since two may have the same name.
constexpr std::string_view k_on_path = "path";

bool names_compiler(const std::string& word) {
  return !has_text(word, "=") && !is_source_name(word) &&
         kind_by_name(word) != CompilerKind::unknown;
}

}  // namespace

bool may_use_shims(const Command& command) {
  const auto needs_real_compiler = [&](const std::string& word) {
    return word == "--" || has_text(word, command.flags.source.string()) ||
           is_transparent_launcher(word);
  };
  const bool may_be_wrapper = command.kind != CompilerKind::gcc &&
                              command.kind != CompilerKind::clang &&
                              !contains(k_gpu_compilers, program_name(command.compiler[0]));
  return (has_active_launcher(command) || may_be_wrapper) && command.flags.makes_one_object &&
         !find_where(command.launchers, needs_real_compiler) && os::family() != "windows";
}

bool needs_shims(const Request& request, const Folders& folders) {
  if (has_active_launcher(request.command)) return true;
  const auto is_on_path = [&](const std::string& name) {
    return !os::find_program(name, request.environment).empty();
  };
  if (!find_where(k_gpu_compilers, is_on_path)) return false;
  const Path shared = folders.build.empty() ? folders.own : folders.build;
  const Words trial = harmless_command(request.command, shared / "trial");
  const std::string key = command_memo_key(trial, request.environment);
  if (const auto known = folders.answers().recall(key)) return !known->empty();
  const Path folder = folders.own / "trial-links";
  const Shims shims(request, folder);
  write_file(folder / k_trial_marker, "");
  os::capture({with(trial, {"-###"}),
               {},
               overlaid(request.environment, {{"PATH", shims.search_path()}}),
               false},
              {});
  folders.answers().remember(key, shims.were_reached() ? Words{"reached"} : Words());
  return shims.were_reached();
}

Shims::Shims(const Request& request, Path folder)
    : m_folder(std::move(folder)), m_command(request.command) {
  const Command& command = request.command;
  const Environment& environment = request.environment;
  Words table{pack(command.cache)};
  const auto link = [&](const Path& program, const Path& subfolder) {
    const Path shim = m_folder / subfolder / program.filename();
    make_folder(shim.parent_path());
    if (!is_link(shim)) std::filesystem::create_symlink(running_binary(), shim);
    append(table, {shim.string(), program.string()});
    return shim.string();
  };
  Words& words = m_command.compiler;
  const auto end = has_active_launcher(command)
                       ? std::find_if_not(words.begin() + 1, words.end(), names_compiler)
                       : words.begin();
  for (auto word = words.begin(); word != end; ++word) {
    if (!os::find_program(*word, environment).empty()) *word = link(*word, digest(*word));
  }
  for (const std::string& name : k_gpu_compilers) {
    if (!os::find_program(name, environment).empty()) link(name, k_on_path);
  }
  m_search_path =
      (m_folder / k_on_path).string() + os::path_separator() + lookup(environment, "PATH");
  write_file(m_folder / k_table_file, pack(table));
}

bool Shims::were_reached() const {
  return path_exists(m_folder / k_reached_marker);
}

std::optional<os::Command> command_behind_shim(const std::string& name, Words arguments) {
  if (program_name(name).starts_with("gpubuild")) return std::nullopt;
  Environment environment = os::environment();
  const Path shim = os::find_program(name, environment);
  const Path folder = shim.parent_path().parent_path();
  const Words table = unpacked(read_file(folder / k_table_file).value_or(""));
  if (table.empty()) return std::nullopt;

  // The launcher may have handed one link on as an argument of another, as nvcc's host compiler.
  arguments.insert(arguments.begin(), shim.string());
  for (size_t at = 2; at < table.size(); at += 2) {
    for (std::string& word : arguments) word = replace_all(word, table[at - 1], table[at]);
    for (auto& [variable, value] : environment)
      value = replace_all(value, table[at - 1], table[at]);
  }
  if (environment.contains("PATH")) {
    environment["PATH"] =
        replace_all(environment["PATH"], (folder / k_on_path).string() + os::path_separator(), "");
  }
  if (!read_command(arguments, environment).flags.makes_one_object)
    return os::Command{arguments, {}, environment, false};
  // The outer launcher set these variables for its depfile, in case no shim is reached.
  for (const char* variable : {"CC_PRINT_HEADERS", "CC_PRINT_HEADERS_FILE"})
    environment.erase(variable);
  os::append_to_file(folder / k_reached_marker, "");
  if (path_exists(folder / k_trial_marker))
    return os::Command{{running_binary().string(), "--version"}};
  return os::Command{
      with(with({running_binary().string(), "launch"}, unpacked(table[0])), arguments),
      {},
      environment,
      false};
}

}  // namespace gpubuild::compiler
