#include "shims.hpp"

#include "gpubuild/base/os/file.hpp"
#include "gpubuild/base/os/system.hpp"
#include "gpubuild/compiler/launcher.hpp"
#include "gpubuild/compiler/record.hpp"

namespace gpubuild::compiler {
namespace {

// In the shims' folder: the user's cache, and then each link's path with that of its compiler.
constexpr std::string_view k_table_file = "gpubuild-shims";
constexpr std::string_view k_reached_marker = "reached";
// The folder for PATH. The other links have one each, since two may have the same name.
constexpr std::string_view k_on_path = "path";

bool names_compiler(const std::string& word) {
  return !has_text(word, "=") && !is_source_name(word) &&
         kind_by_name(word) != CompilerKind::unknown;
}

}  // namespace

bool can_stand_behind(const Command& command) {
  const auto needs_real_compiler = [&](const std::string& word) {
    return word == "--" || has_text(word, command.flags.source.string()) ||
           contains(Words{"distcc", "pump", "icecc"}, program_name(word));
  };
  return has_active_launcher(command) && command.flags.makes_one_object &&
         !find_where(command.launchers, needs_real_compiler) && os::family() != "windows";
}

Shims::Shims(const Command& command, const Environment& environment, Path folder)
    : m_folder(std::move(folder)), m_command(command) {
  Words table{pack(command.cache)};
  const auto link = [&](const Path& program, const Path& subfolder) {
    const Path shim = m_folder / subfolder / program.filename();
    make_folder(shim.parent_path());
    if (!is_link(shim)) std::filesystem::create_symlink(os::own_path(), shim);
    append(table, {shim.string(), program.string()});
    return shim.string();
  };
  for (auto word = m_command.compiler.begin();
       word != m_command.compiler.end() &&
       (word == m_command.compiler.begin() || names_compiler(*word));
       ++word) {
    if (!os::find_program(*word, environment).empty()) *word = link(*word, digest(*word));
  }
  for (const char* name : {"nvcc", "hipcc"}) {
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
  // These are for the outer launcher's depfile, in case no link is reached.
  for (const char* variable : {"CC_PRINT_HEADERS", "CC_PRINT_HEADERS_FILE"})
    environment.erase(variable);
  os::append_to_file(folder / k_reached_marker, "");
  return os::Command{with(with({os::own_path().string(), "launch"}, unpacked(table[0])), arguments),
                     {},
                     environment,
                     false};
}

}  // namespace gpubuild::compiler
