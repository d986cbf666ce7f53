#include "gpubuild/project/gpu_compiles.hpp"

#include "gpubuild/cmake/listfile.hpp"
#include "gpubuild/os/system.hpp"
#include "gpubuild/util/glob.hpp"

namespace gpubuild::project {
namespace {

using gpu::Vendor;

// toolchains/launchers.cmake defines this where hipcc compiles the C++.
constexpr std::string_view k_hipcc_targets = "-DGPUBUILD_HIPCC_TARGETS=";

bool has_language_flag(const Words& flags, const Words& languages) {
  for (size_t at = 0; at < flags.size(); ++at) {
    const std::string word =
        flags[at] == "-x" && at + 1 < flags.size() ? "-x" + flags[at + 1] : flags[at];
    if (word.starts_with("-x") && contains(languages, trim(word.substr(2), "="))) return true;
  }
  return false;
}

// With those that reach the compiler through its environment.
gpu::FlagTargets targets_with_environment(Words flags, Vendor vendor,
                                          const Environment& environment) {
  for (const std::string& variable : vendor == Vendor::amd
                                         ? Words{"HIPCC_COMPILE_FLAGS_APPEND"}
                                         : Words{"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"}) {
    append(flags, shell_split(lookup(environment, variable), os::quoting()));
  }
  return gpu::targets_in_flags(flags);
}

std::optional<Vendor> vendor_of(const cmake::CompileGroup& group) {
  const gpu::FlagTargets named = gpu::targets_in_flags(group.flags);
  if (!named.targets.empty()) return named.targets[0].vendor;
  if (group.language == "CUDA" || has_language_flag(group.flags, {"cu", "cuda"}))
    return Vendor::nvidia;
  const auto is_hip_file = [](const Path& file) { return file.extension() == ".hip"; };
  if (group.language == "HIP" || has_language_flag(group.flags, {"hip"}) ||
      find_where(group.sources, is_hip_file)) {
    return Vendor::amd;
  }
  return std::nullopt;
}

std::optional<GpuCompile> read_group(const cmake::CompileGroup& group,
                                     const Environment& environment) {
  const std::string* hipcc_targets =
      find_where(group.flags, [](const auto& flag) { return flag.starts_with(k_hipcc_targets); });
  const std::optional<Vendor> vendor = vendor_of(group);
  if (!vendor && hipcc_targets == nullptr) return std::nullopt;
  GpuCompile compile{.vendor = vendor.value_or(Vendor::amd),
                     .sources = group.sources,
                     .is_implicit = !vendor,
                     .language = group.language};
  compile.code = targets_with_environment(group.flags, compile.vendor, environment);
  if (compile.code.empty() && hipcc_targets != nullptr)
    compile.code =
        gpu::targets_in_flags({"--offload-arch", hipcc_targets->substr(k_hipcc_targets.size())});
  return compile;
}

// FindCUDA and FindHIP compile each NAME_generated_FILE.o by a script of a like name beside it.
std::optional<GpuCompile> read_module_compile(const Path& object, const Environment& environment) {
  if (!has_text(object.filename().string(), "_generated_")) return std::nullopt;
  const std::vector<Path> scripts = glob(object.string() + "*.cmake");
  if (scripts.empty()) return std::nullopt;
  const std::string text = read_file(scripts[0]).value_or("");
  GpuCompile compile{has_text(text, "HIP_HIPCC_EXECUTABLE") ? Vendor::amd : Vendor::nvidia};
  Words flags;
  for (const cmake::Call& call : cmake::parse_listfile(text)) {
    if (call.name != "set" || call.arguments.size() < 2) continue;
    if (call.arguments[0] == "source_file") compile.sources = {call.arguments[1]};
    if (has_text(lower(call.arguments[0]), "flags"))
      append(flags, split(join(call.arguments, " "), "; "));
  }
  compile.code = targets_with_environment(flags, compile.vendor, environment);
  if (compile.code.empty() && compile.vendor == Vendor::amd)
    compile.code =
        gpu::targets_in_flags({"--offload-arch", lookup(environment, "HCC_AMDGPU_TARGET")});
  return compile.sources.empty() ? std::nullopt : std::optional(compile);
}

}  // namespace

GpuCompiles gpu_compiles(const cmake::Reply& reply, const Environment& environment) {
  GpuCompiles compiles;
  for (const cmake::BuildTarget& target : reply.targets) {
    const auto add = [&](std::optional<GpuCompile> compile) {
      if (!compile || compile->sources.empty()) return;
      compile->source_dir = target.source_dir;
      compile->is_in_library = target.kind != cmake::BuildTarget::Kind::program;
      compiles.push_back(std::move(*compile));
    };
    for (const cmake::CompileGroup& group : target.groups) add(read_group(group, environment));
    for (const Path& file : target.generated) add(read_module_compile(file, environment));
  }
  return compiles;
}

GpuCompiles compiles_for(GpuCompiles compiles, gpu::Vendor vendor) {
  std::erase_if(compiles, [&](const GpuCompile& compile) { return compile.vendor != vendor; });
  // Beside real GPU code, the C++ that hipcc compiles is host code.
  if (has_gpu_code(compiles))
    std::erase_if(compiles, [](const GpuCompile& compile) { return compile.is_implicit; });
  return compiles;
}

gpu::Targets targets_of(const GpuCompiles& compiles) {
  gpu::Targets targets;
  for (const GpuCompile& compile : compiles) {
    for (const gpu::Target& target : compile.code.targets) append_new(targets, target);
  }
  return targets;
}

bool has_gpu_code(const GpuCompiles& compiles) {
  return find_where(compiles, [](const GpuCompile& compile) { return !compile.is_implicit; });
}

}  // namespace gpubuild::project
