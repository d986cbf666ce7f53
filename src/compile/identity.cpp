#include "gpubuild/compile/identity.hpp"

#include <fstream>

#include "gpubuild/host/compilers.hpp"
#include "gpubuild/os/system.hpp"

namespace gpubuild::compile {

bool is_script(const Path& program) {
  std::string start(2, ' ');
  std::ifstream(program, std::ios::binary).read(start.data(), std::ssize(start));
  return start == "#!" || contains(Words{".bat", ".cmd"}, lower(program.extension().string()));
}

std::string program_name(std::string_view word) {
  if (const std::string name = lower(word); name.ends_with(".exe") || name.ends_with(".bat"))
    word.remove_suffix(4);
  return std::string(word.substr(word.find_last_of("/\\") + 1));
}

// By the parts of names such as x86_64-linux-gnu-g++-12.
CompilerKind kind_by_name(std::string_view word) {
  using Names = std::initializer_list<std::string_view>;
  if (word.starts_with('-')) return CompilerKind::unknown;
  const std::string name = program_name(word);
  if (name == "cl" || name == "clang-cl") return CompilerKind::msvc;
  for (const std::string& part : split(name, "-")) {
    if (part == "nvcc") return CompilerKind::nvcc;
    if (part == "hipcc") return CompilerKind::hipcc;
    if (contains(Names{"clang", "clang++", "amdclang", "amdclang++"}, part))
      return CompilerKind::clang;
    if (contains(Names{"gcc", "g++", "cc", "c++"}, part)) return CompilerKind::gcc;
  }
  return CompilerKind::unknown;
}

// CMake tells what compiled its test. It takes hipcc and clang-cl for clang, though their arguments
// mean other things, and a script may choose another compiler for another file.
Identity identify(const Path& program, std::string_view cmake_id) {
  Identity identity{program.generic_string(), kind_by_name(program.generic_string())};
  if (identity.kind == CompilerKind::hipcc || identity.kind == CompilerKind::msvc) return identity;
  if (cmake_id == "NVIDIA") {
    identity.kind = CompilerKind::nvcc;
  } else if (cmake_id == "MSVC") {
    identity.kind = CompilerKind::msvc;
  } else if ((cmake_id == "GNU" || cmake_id.ends_with("Clang")) && !is_script(program)) {
    identity.kind = cmake_id == "GNU" ? CompilerKind::gcc : CompilerKind::clang;
  }
  return identity;
}

DeviceTools probe_device_tools(const Identity& identity, const Environment& environment) {
  const Path compiler =
      host::behind_masquerade(os::find_program(identity.program, environment), environment);
  // A build's environment is not gpubuild's own, and each would displace the other's answer.
  host::Prober prober(environment, {.folder = "launcher-probes"});
  if (identity.kind == CompilerKind::nvcc)
    return {host::cuda_with(prober, compiler, "").device_compiler};
  host::Toolchain toolchain{.backend = host::Backend::hip,
                            .root = real_path(compiler).parent_path().parent_path(),
                            .compiler = compiler};
  host::find_device_tools(prober, toolchain);
  return {toolchain.device_compiler, toolchain.device_libraries};
}

}  // namespace gpubuild::compile
