#include "cache_key.hpp"

#include "gpubuild/host/compilers.hpp"
#include "gpubuild/os/file.hpp"
#include "gpubuild/os/system.hpp"

namespace gpubuild::launch {
namespace {

using host::Backend;

Words variables_for(const CompileCommand& command) {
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

host::Toolchain toolchain_of(const CompileCommand& command, const Path& compiler,
                             const Environment& environment) {
  host::Toolchain toolchain{.root = real_path(compiler).parent_path().parent_path(),
                            .compiler = compiler};
  // A build's environment is not gpubuild's own, and each would displace the other's answer.
  host::Prober prober(environment, {.folder = "launcher-probes"});
  if (command.kind == CompilerKind::nvcc) {
    toolchain = host::cuda_with(prober, compiler, "");
    const std::string& named = command.flags.host_compiler;
    toolchain.host_compiler = named.empty() ? lookup(environment, "NVCC_CCBIN") : named;
  } else if (command.is_offloading_clang()) {
    toolchain.backend = Backend::hip;
    host::find_device_tools(prober, toolchain);
  }
  return toolchain;
}

}  // namespace

std::string hidden_inputs_digest(const CompileCommand& command, const Environment& environment) {
  const Path compiler =
      host::behind_masquerade(os::find_program(command.compiler[0], environment), environment);
  std::string text = os::file_stamp(compiler);
  for (const Path& file :
       host::files_behind(toolchain_of(command, compiler, environment), environment)) {
    text += "\n" + os::file_stamp(file);
  }
  for (const std::string& word : command.wrappers) {
    const Path program = os::find_program(word, environment);
    text += format("\n{} {}", word, os::file_stamp(program.empty() ? Path(word) : program));
  }
  for (const std::string& name : variables_for(command)) {
    if (environment.contains(name)) text += format("\n{}={}", name, environment.at(name));
  }
  return digest(text);
}

}  // namespace gpubuild::launch
