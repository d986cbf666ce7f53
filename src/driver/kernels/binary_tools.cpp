#include "binary_tools.hpp"

#include "gpubuild/base/os/system.hpp"
#include "gpubuild/compiler/portable.hpp"

namespace gpubuild::driver {
namespace {

Path beside_compiler(const std::string& name, const host::Toolchain& toolchain) {
  const Environment& environment = os::environment();
  for (const Path& compiler : {toolchain.device_compiler, toolchain.compiler}) {
    if (compiler.empty()) continue;
    Path program = os::find_program(real_path(compiler).parent_path() / name, environment);
    if (!program.empty()) return program;
  }
  return {};
}

// Throws a failure with what the command said, if it fails.
std::string output_of(const os::Command& command) {
  std::string output;
  os::Captured errors;
  const os::Exit exit =
      os::run(command, {.on_output = [&](std::string_view text) { output += text; },
                        .on_error = [&](std::string_view text) { errors.keep(text); }});
  if (exit.ok()) return output;
  throw failure(format("{} failed on {} ({}): {}", command.argv[0], command.argv.back(),
                       exit.describe(), split_once(trim(errors.output), "\n").first),
                "use the one that belongs to the compiler's release");
}

// nvcc puts a prefix before the names of static kernels in relocatable code.
std::string_view mangled_part(std::string_view symbol) {
  if (symbol.starts_with("__nv_static_"))
    symbol.remove_prefix(std::min(symbol.find("_Z"), symbol.size()));
  const auto fits = [](char c) { return is_name_character(c) || c == '$' || c == '.'; };
  return symbol.starts_with("_Z") && std::ranges::all_of(symbol, fits) ? symbol : "";
}

// nvdisasm writes only: //## File "/src/k.cu", line 12
std::string with_source_lines(std::string_view assembly, const Path& source_dir) {
  struct Source {
    std::string text;
    std::vector<std::string_view> lines;
  };
  std::map<std::string_view, Source> sources;
  std::string text;
  for (const std::string_view line : lines(assembly)) {
    text.append(line).append("\n");
    const auto [file, rest] = split_once(split_once(line, "//## File \"").second, "\", line ");
    const auto number = parse_integer(split_once(rest, " ").first);
    if (!number) continue;
    const auto [entry, is_new] = sources.try_emplace(file);
    Source& source = entry->second;
    const std::string name = replace_all(file, compiler::k_own_directory, ".");
    if (const Path path = absolute_from(source_dir, name); is_new && is_file(path)) {
      source.text = plain_utf8(read_file(path).value_or(""));
      source.lines = lines(source.text);
    }
    if (const auto index = static_cast<size_t>(*number - 1); index < source.lines.size())
      text.append("\t// ").append(source.lines[index]).append("\n");
  }
  return text;
}

}  // namespace

bool demangle(const std::vector<gpu::Kernel*>& kernels, const host::Toolchain& toolchain) {
  std::map<std::string_view, std::string_view> names;
  for (const gpu::Kernel* kernel : kernels) names[mangled_part(kernel->symbol)];
  names.erase("");
  if (names.empty()) return true;

  // Without that option, binutils leaves a name of over 1,024 characters as it is.
  const Path llvm = beside_compiler("llvm-cxxfilt", toolchain);
  const Words demangler =
      llvm.empty() ? Words{"c++filt", "--no-recurse-limit"} : Words{llvm.string()};
  std::string list;
  for (const auto& [symbol, name] : names) list.append(symbol).append("\n");
  const os::PrivateFolder folder;
  write_file(folder.path() / "symbols", list);
  std::string output;
  try {
    output = output_of({with(demangler, {format("@{}", folder.path() / "symbols")})});
  } catch (const Error& error) {
    if (error.exit_status() > k_exit_signal) throw;
  }
  const std::vector<std::string_view> answers = lines(output);
  if (answers.size() != names.size()) return false;
  auto answer = answers.begin();
  for (auto& [symbol, name] : names) name = *answer++;
  for (gpu::Kernel* kernel : kernels) {
    if (const auto found = names.find(mangled_part(kernel->symbol)); found != names.end())
      kernel->name = found->second;
  }
  return true;
}

std::string disassemble(const Path& file, gpu::Vendor vendor, const host::Toolchain& toolchain,
                        const Path& source_dir) {
  const bool is_amd = vendor == gpu::Vendor::amd;
  const std::string name = is_amd ? "llvm-objdump" : "nvdisasm";
  Path program = beside_compiler(name, toolchain);
  if (program.empty()) program = os::find_program(name, os::environment());
  if (program.empty()) {
    throw host_error(
        format("--asm needs the disassembler {}, which is neither beside the compiler nor on PATH",
               name),
        is_amd ? "install the LLVM tools of this ROCm release"
               : "install this CUDA release's package cuda-nvdisasm");
  }
  // Portable paths are relative to the sources.
  if (is_amd) {
    return output_of({{program.string(), "--disassemble", "--demangle", "--source",
                       "--line-numbers", file.string()},
                      source_dir});
  }
  return with_source_lines(
      output_of({{program.string(), "--print-code", "--print-line-info", file.string()}}),
      source_dir);
}

}  // namespace gpubuild::driver
