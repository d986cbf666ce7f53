#include "toolchain_variables.hpp"

#include "gpubuild/base/os/system.hpp"
#include "gpubuild/model/gpu/target_spec.hpp"

namespace gpubuild::settings {
namespace {

using host::Backend;

// hipcc builds for this when the project names no target, and in CMake's own checks. Left alone
// it would look for a GPU, and on finding none build for gfx803.
std::string hipcc_targets(const host::Toolchain& rocm, const Architectures& architectures) {
  Words names = gpu::target_names(architectures.targets);
  for (const gpu::Target& target : gpu::all_targets(gpu::Vendor::amd)) {
    if (names.empty() && rocm.can_build(target)) names.push_back(target.name());
  }
  return join(names, ",");
}

// CMake searches the variable before the environment, so a preset's ROCm would hide the user's own
// copy of a library.
void put_users_prefixes_first(const Environment& inherited, Configuration& configuration) {
  Variable* prefixes = find_named(configuration.variables, "CMAKE_PREFIX_PATH");
  if (prefixes == nullptr || prefixes->origin.source != preset::Source::built_in_preset) return;
  Words all;
  for (const Path& folder : os::search_path(lookup(inherited, "CMAKE_PREFIX_PATH")))
    append_new(all, absolute_here(folder).generic_string());
  for (const std::string& folder : split(prefixes->value, ";")) append_new(all, folder);
  prefixes->value = join(all, ";");
}

void add_rocm_environment(const Environment& inherited, host::Host& host,
                          const host::Toolchain& rocm, Variables& environment,
                          const std::string& origin) {
  // Projects' own files assume /opt/rocm without it. With it, clang looks for its device libraries
  // in this one place, so it is set only where they are there.
  if (lookup(inherited, "ROCM_PATH").empty() && rocm.root != "/opt/rocm" &&
      real_path(rocm.device_libraries) == real_path(rocm.root / "amdgcn/bitcode")) {
    offer(environment, "ROCM_PATH", rocm.root, origin);
  }
  // Kernel generators ask the hipcc on PATH.
  if (host.is_saved() || rocm.root == "/usr") return;
  const host::Prober& prober = host.prober();
  const Path ours = prober.find((rocm.root / "bin/hipcc").string());
  const Path on_path = prober.find("hipcc");
  if (!ours.empty() && !on_path.empty() && real_path(on_path) != real_path(ours) &&
      rocm.origin != "PATH" && find_named(environment, "PATH") == nullptr) {
    const std::string path =
        ours.parent_path().string() + os::path_separator() + lookup(inherited, "PATH");
    environment.push_back({{"PATH", "", path}, {Strength::built_in, origin}});
  }
}

// With CMake's HIP language, plain C++ stays with the host's compiler. So it does where only this
// machine's GPU speaks for HIP, until CMake shows C++ files that are compiled as HIP.
bool cxx_is_for_host(const preset::Preset& preset, KnownProject& project,
                     const Architectures& architectures) {
  const cmake::GpuUse& use = project.text().hip;
  const bool only_language =
      use.language == cmake::Use::always ||
      (use.language == cmake::Use::sometimes && use.package == cmake::Use::never);
  const bool may_be_host_only = use.any() == cmake::Use::never && architectures.is_detected &&
                                contains(preset.backends, "cpu");
  const project::Findings& found = project.findings();
  return (only_language || may_be_host_only || found.needs_host_cxx) && !found.compiles_cxx_as_hip;
}

void add_rocm(const Scope& scope, host::Host& host, KnownProject& project,
              const Architectures& architectures, Configuration& configuration) {
  const host::Toolchain& rocm = host.toolchain(Backend::hip);
  const Environment& inherited = scope.environment();
  Variables& variables = configuration.variables;
  const std::string origin = format("the toolchain ({})", rocm.origin);
  const std::string targets = hipcc_targets(rocm, architectures);
  offer(configuration.environment, "HCC_AMDGPU_TARGET", targets, "the architectures");
  offer(variables, "GPUBUILD_HIPCC_TARGETS", targets, "the architectures");
  if (rocm.compiler.empty()) return;
  add_rocm_environment(inherited, host, rocm, configuration.environment, origin);
  offer(variables, "GPUBUILD_ROCM_ROOT", rocm.root, origin);
  offer(variables, "GPUBUILD_HIP_COMPILER",
        rocm.language_compiler.empty() ? rocm.device_compiler : rocm.language_compiler, origin);
  offer(variables, "GPUBUILD_HIP_DEVICE_LIBRARIES", rocm.libraries_to_name, origin);
  if (!rocm.libraries_to_name.empty())
    offer(variables, "GPUBUILD_HIP_VERSION", rocm.version, origin);
  if (!architectures.targets.empty() && lookup(inherited, "CMAKE_TOOLCHAIN_FILE").empty()) {
    configuration.nested_toolchain_file = configuration.our_file("nested-hip");
  }

  const Path toolchain_file = configuration.value("CMAKE_TOOLCHAIN_FILE");
  const bool uses_our_file = toolchain_file == configuration.our_file("hip");
  if (uses_our_file && cxx_is_for_host(scope.preset(), project, architectures)) return;
  offer(variables, "GPUBUILD_CXX_COMPILER", rocm.compiler, origin);
  // Projects' toolchain files name amdclang++ unless CXX is set. hip.cmake mends the rest, but
  // only from CMake 3.24 on.
  if (!uses_our_file && lookup(inherited, "CXX").empty() &&
      !is_file(rocm.root / "bin/amdclang++") &&
      has_text(read_file(toolchain_file).value_or(""), "amdclang")) {
    offer(configuration.environment, "CXX", rocm.compiler, origin);
    if (lookup(inherited, "CC").empty()) offer(configuration.environment, "CC", "cc", origin);
  }
}

void add_cuda(const Environment& inherited, const host::Toolchain& cuda,
              Configuration& configuration) {
  offer(configuration.variables, "GPUBUILD_CUDA_COMPILER", cuda.compiler,
        format("the toolchain ({})", cuda.origin));
  if (cuda_flags_name_host_compiler(configuration, inherited)) return;
  if (!cuda.host_compiler_is_nvccs_own) {
    offer(configuration.variables, "GPUBUILD_CUDA_HOST_COMPILER", cuda.host_compiler,
          "CXX or CUDAHOSTCXX");
  }
}

}  // namespace

void offer(Variables& variables, const std::string& name, const Path& value,
           const std::string& origin) {
  if (!value.empty() && find_named(variables, name) == nullptr)
    variables.push_back({{name, "", value.generic_string()}, {Strength::built_in, origin}});
}

void add_toolchain(const Scope& scope, host::Host& host, KnownProject& project, const Build& build,
                   Configuration& configuration) {
  const Backend backend = build.backend.backend;
  put_users_prefixes_first(scope.environment(), configuration);
  if (backend == Backend::hip) add_rocm(scope, host, project, build.architectures, configuration);
  if (backend == Backend::cuda)
    add_cuda(scope.environment(), host.toolchain(backend), configuration);
}

}  // namespace gpubuild::settings
