// The variables through which the command finds shims in its compilers' place, and its targets.
#include "conventions.hpp"
#include "gpubuild/compiler/arguments.hpp"
#include "gpubuild/driver/exec/exec.hpp"
#include "gpubuild/model/gpu/spelling.hpp"

namespace gpubuild::exec {
namespace {

void add_targets(const settings::Settings& settings, Environment& environment) {
  const host::Toolchain& toolchain = settings.toolchain;
  const bool is_hip = toolchain.backend == host::Backend::hip;
  const BackendConventions& backend = is_hip ? conventions().hip : conventions().cuda;
  for (const auto& [name, example] : backend.targets)
    environment[name] = gpu::spelled_like(settings.architectures.targets, example);

  // The toolkit that was chosen for these targets need not be the first on PATH.
  const Path& compiler = toolchain.compiler;
  if (compiler.empty() || toolchain.root == "/usr") return;
  // With ROCM_PATH, clang looks for its device libraries in that one place.
  if (!is_hip || is_folder(toolchain.root / "amdgcn/bitcode"))
    environment.emplace(backend.toolkit, toolchain.root.string());
  if (real_path(os::find_program(compiler.filename(), environment)) != real_path(compiler)) {
    environment["PATH"] =
        compiler.parent_path().string() + os::path_separator() + lookup(environment, "PATH");
  }
}

// The word of a command such as "ccache gcc -m64" that names the compiler.
std::string compiler_in(const std::string& command) {
  const std::string program = host::program_in(command);
  return has_text(program, "=") || compiler::program_name(program) == "env" ? "" : program;
}

// Each mirror stands just before its folder, so the same compiler is found as without.
std::string mirrored_search_path(const std::string& search_path, const Words& more_names,
                                 Mirrors& mirrors) {
  Words entries;
  Words seen;
  for (std::string_view rest = search_path;;) {
    const size_t end = rest.find(os::path_separator());
    const Path folder = rest.substr(0, end);
    Words names;
    for (const Path& file : folder.is_absolute() ? list_folder(folder) : std::vector<Path>()) {
      const std::string name = file.filename().string();
      if ((is_compiler_name(name) || contains(more_names, name)) && !contains(seen, name) &&
          !os::find_program(file, {}).empty())
        names.push_back(name);
    }
    append(seen, names);
    if (!names.empty())
      entries.push_back(mirrors.of_programs(absolute_here(folder), names).string());
    entries.push_back(folder.string());
    if (end == std::string_view::npos) return join(entries, os::path_separator());
    rest.remove_prefix(end + 1);
  }
}

// The value of a variable, with the compiler or the toolkit that it names replaced by its mirror. A
// compiler without a folder is added to `bare_names` instead.
std::string mirrored_value(std::string_view variable, std::string value, Words& bare_names,
                           Mirrors& mirrors) {
  if (contains(conventions().toolkits, variable) && Path(value).is_absolute() && is_folder(value))
    return mirrors.of_toolkit(absolute_here(value)).string();
  const std::string word = contains(conventions().compilers, variable) ? compiler_in(value) : "";
  if (word.empty()) return value;
  if (!Path(word).has_parent_path()) {
    bare_names.push_back(word);
  } else if (!os::find_program(word, {}).empty()) {
    const Path program = absolute_here(word);
    const Path folder = mirrors.of_programs(program.parent_path(), {program.filename().string()});
    value.replace(value.find(word), word.size(), (folder / program.filename()).string());
  }
  return value;
}

}  // namespace

os::Command command_among_mirrors(const settings::Settings& settings, Words argv,
                                  Mirrors& mirrors) {
  Environment environment = overlaid(os::environment(), mirrors.variables());
  if (!settings.architectures.targets.empty()) add_targets(settings, environment);

  Words bare_names;
  for (auto& [name, value] : environment) value = mirrored_value(name, value, bare_names, mirrors);
  // As in `make CC=/opt/gcc/bin/gcc`.
  for (std::string& word : argv) {
    if (const auto [name, value] = split_once(word, "="); !value.empty())
      word = format("{}={}", name, mirrored_value(name, std::string(value), bare_names, mirrors));
  }
  if (environment.contains("PATH"))
    environment["PATH"] = mirrored_search_path(environment["PATH"], bare_names, mirrors);
  return {argv, {}, environment, false};
}

}  // namespace gpubuild::exec
