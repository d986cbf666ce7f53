#include "gpubuild/cache/key.hpp"

#include "gpubuild/host/compilers.hpp"
#include "gpubuild/os/file.hpp"
#include "gpubuild/os/system.hpp"
#include "gpubuild/util/error.hpp"
#include "gpubuild/util/hash.hpp"

namespace gpubuild::cache {
namespace {

using compile::Command;
using compile::CompilerKind;
using compile::Meaning;
using host::Backend;

Words variables_for(const Command& command) {
  Words names =
      with(host::compiler_variables(Backend::cpu),
           {"LANG", "LC_ALL", "LC_CTYPE", "LC_MESSAGES", "GCC_COLORS", "MACOSX_DEPLOYMENT_TARGET"});
  if (!command.is_plain_host_compile()) {
    append(names,
           with(host::compiler_variables(Backend::hip), host::compiler_variables(Backend::cuda)));
    if (command.flags.architectures.empty()) names.emplace_back("HCC_AMDGPU_TARGET");
  }
  std::erase_if(names, host::is_only_for_links);
  return names;
}

std::vector<Path> device_files(const Command& command, const Path& compiler,
                               const Environment& environment) {
  const compile::Identity& identity = command.identity;
  const bool is_nvcc = identity.kind == CompilerKind::nvcc;
  if (!is_nvcc && !command.is_offloading_clang()) return {};
  const compile::DeviceTools tools =
      identity.device_tools ? *identity.device_tools : probe_device_tools(identity, environment);
  host::Toolchain toolchain{.backend = is_nvcc ? Backend::cuda : Backend::hip,
                            .root = real_path(compiler).parent_path().parent_path()};
  toolchain.device_compiler = tools.compiler;
  toolchain.device_libraries = tools.libraries;
  const std::string& named = command.flags.host_compiler;
  toolchain.host_compiler = named.empty() ? lookup(environment, "NVCC_CCBIN") : named;
  return host::files_behind(toolchain, environment);
}

std::string this_cpu() {
  const std::string text = read_file("/proc/cpuinfo", 8 << 10).value_or("");
  std::string description = os::machine();
  for (const std::string_view line : lines(split_once(text, "\n\n").first)) {
    for (const char* name : {"model", "flags", "cache size", "Features", "CPU part"}) {
      if (line.starts_with(name)) description += line;
    }
  }
  return description;
}

}  // namespace

ToolFingerprints::ToolFingerprints(const Store* store, Path folder, Environment environment)
    : m_store(store), m_folder(std::move(folder)), m_environment(std::move(environment)) {}

std::string ToolFingerprints::remembered(const std::string& question,
                                         const std::function<std::string()>& ask) const {
  const Path file = m_folder / ("tool-" + strong_digest(question));
  if (auto answer = read_file(file)) return *answer;
  std::string answer = ask();
  try {
    write_file(file, answer);
  } catch (const Error&) {
    // It is asked again.
  }
  return answer;
}

std::string ToolFingerprints::of_file(const Path& file) {
  if (!m_check && m_store != nullptr)
    m_check = remembered("check", [&] { return m_store->setting("compiler_check"); });
  const std::string check = m_check.value_or("");
  std::string stamp = os::file_stamp(file);
  if (check.empty() || check == "mtime" || check == "none") return stamp;
  if (check.starts_with("string:")) return check + stamp;
  return remembered(file.string() + stamp, [&] { return os::content_digest(file); });
}

// Its job list for a small compile names the programs that it runs, and the flags that it adds.
std::string ToolFingerprints::behind_script(const Command& command) {
  const os::PrivateFolder scratch;
  const std::string source = "probe" + command.flags.source.extension().string();
  write_file(scratch.path() / source, "");
  const std::string program =
      absolute_here(os::find_program(command.compiler[0], m_environment)).string();
  os::Captured answer;
  for (const Words& question :
       {Words{"-###", "-c", source}, {"--dryrun", "-c", source}, {"--version"}}) {
    answer = os::capture({with({program}, question), scratch.path(),
                          overlaid(m_environment, {{"TMPDIR", scratch.path().string()}}), false},
                         {});
    if (answer.exit.ok()) break;
  }
  std::string text;
  for (const std::string& word : split(answer.output, " \"\n")) {
    if (has_text(word, scratch.path().string()) || has_text(word, "PATH=") ||
        has_text(word, "cuid") || has_text(word, "tmpxft")) {
      continue;
    }
    const Path file =
        word.starts_with("_HERE_=") ? Path(split_once(word, "=").second) / "nvcc" : Path(word);
    text += format("{} {}\n", word, file.is_absolute() && is_file(file) ? of_file(file) : "");
  }
  return strong_digest(text);
}

std::string ToolFingerprints::of_compiler(const Command& command) {
  const Path compiler =
      host::behind_masquerade(os::find_program(command.compiler[0], m_environment), m_environment);
  std::string text = compile::program_name(command.compiler[0]) + of_file(compiler);
  for (const std::string& name : variables_for(command)) {
    if (m_environment.contains(name)) text += format("\n{}={}", name, m_environment.at(name));
  }
  if (command.identity.kind != CompilerKind::hipcc && compile::is_script(compiler)) {
    text += remembered(format("{} {} {}", compiler, command.flags.source.extension(), text),
                       [&] { return behind_script(command); });
  }
  for (const Path& file : device_files(command, compiler, m_environment))
    text += "\n" + of_file(file);
  for (const std::string& word : command.wrappers) {
    const Path program = os::find_program(word, m_environment);
    text += format("\n{} {}", word, of_file(program.empty() ? Path(word) : program));
  }
  return text;
}

// A GPU object holds an ID that is made from its name, and side files are named after it.
std::string key_of(const Command& command, const compile::Traits& traits, const Roots& roots,
                   ToolFingerprints& tools) {
  const bool name_matters = !command.is_plain_host_compile() || traits.writes_side_files;
  Words parts{"compile 1", tools.of_compiler(command),
              std::filesystem::current_path().generic_string(),
              os::content_digest(command.flags.source), traits.is_for_this_cpu ? this_cpu() : ""};
  for_each_argument(command.arguments, [&](const compile::Argument& argument) {
    const Meaning meaning = argument.meaning;
    const bool is_left_out = meaning == Meaning::inner_jobs || meaning == Meaning::depfile ||
                             meaning == Meaning::depfile_target ||
                             (meaning == Meaning::output && !name_matters);
    if (!is_left_out) append(parts, argument.words);
  });
  for (const std::string& name : traits.names) {
    for (const char* ending : {"", ".gch", ".pch"}) {
      if (is_file(name + ending) && name != command.flags.host_compiler)
        parts.push_back(os::content_digest(name + ending));
    }
  }
  for (std::string& part : parts) part = roots.marked(part);
  return strong_digest(pack(parts));
}

std::vector<Path> include_folders_of(const Command& command, const Environment& environment) {
  std::vector<Path> folders = command.flags.include_folders;
  for (const char* name : {"CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"})
    append(folders, os::search_path(lookup(environment, name)));
  return folders;
}

}  // namespace gpubuild::cache
