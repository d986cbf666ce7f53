// compile_commands.json, as editors need it.
#include "around_cmake.hpp"
#include "gpubuild/base/json.hpp"
#include "gpubuild/base/os/system.hpp"
#include "gpubuild/compiler/arguments.hpp"

namespace gpubuild::configure {
namespace {

std::string with_hip_flags(std::string command, const Path& source,
                           const host::Toolchain& toolchain) {
  const std::vector<ShellWord> words = scan_shell_words(command, os::quoting());
  const bool is_implied =
      !words.empty() && compiler::kind_by_name(words[0].text) == compiler::CompilerKind::hipcc &&
      contains(Words{".cpp", ".cxx", ".cc", ".cu", ".hip"}, source.extension().string()) &&
      !has_text(command, " -x");
  if (!is_implied && !has_text(command, " -x hip") && !has_text(command, " -xhip")) return command;
  std::string flags = is_implied ? " -x hip" : "";
  for (const auto& [option, folder] : {std::pair{"--rocm-path=", toolchain.root},
                                       {"--hip-device-lib-path=", toolchain.device_libraries}}) {
    if (!folder.empty() && !has_text(command, option)) flags += format(" \"{}{}\"", option, folder);
  }
  if (!toolchain.libraries_to_name.empty() && !toolchain.version.empty() &&
      !has_text(command, "--hip-version="))
    flags += " --hip-version=" + toolchain.version;
  return command.insert(words[0].end, flags);
}

}  // namespace

void complete_compile_commands(const settings::Settings& settings) {
  if (settings.toolchain.backend != host::Backend::hip) return;
  const Path file = settings.configuration.build_dir / "compile_commands.json";
  Json entries = read_json(file);
  if (!entries.is_array()) return;
  for (Json& entry : entries) {
    if (!entry.contains("command")) continue;
    entry["command"] =
        with_hip_flags(entry["command"], entry.value("file", ""), settings.toolchain);
  }
  write_file(file, json_text(entries));
}

void link_compile_commands(const settings::Configuration& configuration) {
  const Path& root = configuration.build_root;
  if (root.empty() || root == configuration.build_dir) return;
  const Path link = root / "compile_commands.json";
  const Path target = (configuration.build_dir / link.filename()).lexically_relative(root);
  std::error_code ignored;
  const Path present = std::filesystem::read_symlink(link, ignored);
  const bool is_ours = present.filename() == link.filename() && present.is_relative() &&
                       is_within(absolute_from(root, present), root);
  if (present == target || (!is_ours && (is_link(link) || path_exists(link))) ||
      !path_exists(root / target)) {
    return;
  }
  builddir::Remover(root).remove_own(link);
  std::filesystem::create_symlink(target, link, ignored);
}

}  // namespace gpubuild::configure
