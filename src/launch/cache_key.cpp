#include "cache_key.hpp"

#include "gpubuild/host/compilers.hpp"
#include "gpubuild/os/file.hpp"
#include "gpubuild/os/system.hpp"
#include "gpubuild/util/hash.hpp"

namespace gpubuild::launch {
namespace {

using compile::Command;
using host::Backend;

Words variables_for(const Command& command) {
  Words names = host::compiler_variables(Backend::cpu);
  if (!command.is_plain_host_compile()) {
    names = host::compiler_variables(Backend::hip);
    append(names, host::compiler_variables(Backend::cuda));
    if (command.flags.architectures.empty()) names.emplace_back("HCC_AMDGPU_TARGET");
  }
  // These matter only to the linker, and differ between machines.
  std::erase_if(names, [](const std::string& name) {
    return name == "LIBRARY_PATH" || name == "LD_RUN_PATH" || name == "HIPCC_LINK_FLAGS_APPEND";
  });
  return names;
}

std::vector<Path> files_behind(const Command& command, const Path& compiler,
                               const Environment& environment) {
  const compile::Identity& identity = command.identity;
  const bool is_nvcc = identity.kind == compile::CompilerKind::nvcc;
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

}  // namespace

std::string hidden_inputs_digest(const Command& command, const Environment& environment) {
  const Path compiler =
      host::behind_masquerade(os::find_program(command.compiler[0], environment), environment);
  std::string text = os::file_stamp(compiler);
  for (const Path& file : files_behind(command, compiler, environment)) {
    text += "\n" + os::file_stamp(file);
  }
  for (const std::string& word : command.wrappers) {
    const Path program = os::find_program(word, environment);
    text += format("\n{} {}", word, os::file_stamp(program.empty() ? Path(word) : program));
  }
  for (const std::string& name : variables_for(command)) {
    if (environment.contains(name)) text += format("\n{}={}", name, environment.at(name));
  }
  return strong_digest(text);
}

}  // namespace gpubuild::launch
