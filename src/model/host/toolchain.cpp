#include "gpubuild/model/host/toolchain.hpp"

#include "gpubuild/base/os/system.hpp"
#include "gpubuild/base/units.hpp"

namespace gpubuild::host {
namespace {

std::string machine_code_name(gpu::Target target) {
  target.ptx = false;
  return target.vendor == gpu::Vendor::amd ? target.processor : target.name();
}

std::string nvidia_hint(const Toolchain& toolchain, const gpu::Processor& known) {
  if (!known.last_toolkit.empty() && compare_versions(toolchain.version, known.last_toolkit) > 0) {
    return format("CUDA {} is the last that can; install it and set CUDA_PATH to it",
                  known.last_toolkit);
  }
  std::string newest;
  for (const std::string& name : toolchain.targets) {
    if (is_digit(name.back()) && compare_versions(name, newest) > 0) newest = name;
  }
  const bool needs_newer = compare_versions(toolchain.version, known.first_toolkit) < 0;
  std::string text =
      format("install {} and set CUDA_PATH to it",
             needs_newer ? format("CUDA {} or later", known.first_toolkit) : "a newer CUDA");
  if (compare_versions(known.name, newest) > 0) {
    text += format(", or use -a {}, which the driver compiles for newer GPUs",
                   replace_all(newest, "sm_", "compute_"));
  }
  return text;
}

}  // namespace

std::string backend_name(Backend backend) {
  return backend == Backend::hip ? "hip" : backend == Backend::cuda ? "cuda" : "cpu";
}

Backend parse_backend(std::string_view name) {
  return name == "hip" ? Backend::hip : name == "cuda" ? Backend::cuda : Backend::cpu;
}

Backend backend_for(gpu::Vendor vendor) {
  return vendor == gpu::Vendor::amd ? Backend::hip : Backend::cuda;
}

gpu::Vendor vendor_of(Backend backend) {
  return backend == Backend::hip ? gpu::Vendor::amd : gpu::Vendor::nvidia;
}

std::string program_in(const std::string& value) {
  if (is_file(value)) return value;
  for (const std::string& word : split(value)) {
    if (!contains(Words{"ccache", "sccache", "distcc", "icecc"}, Path(word).stem().string()))
      return word;
  }
  return {};
}

bool Toolchain::can_build(const gpu::Target& target) const {
  // SPIR-V is in no compiler's list of processors.
  return targets.empty() || target.processor == gpu::k_amd_spirv ||
         contains(targets, machine_code_name(target));
}

std::string Toolchain::describe() const {
  return format("{}{}{} ({})", upper(backend_name(backend)), version.empty() ? "" : " ", version,
                compiler);
}

Error cannot_build_error(const Toolchain& toolchain, const gpu::Target& target) {
  const gpu::Processor* known = gpu::find_processor(target.processor);
  std::string hint;
  if (known == nullptr)
    hint = did_you_mean(machine_code_name(target), toolchain.targets) + " If not, ";
  if (target.vendor == gpu::Vendor::amd) {
    hint += format(
        "install a ROCm whose compiler and device libraries have {}, and set ROCM_PATH to it",
        target.processor);
  } else {
    hint += nvidia_hint(toolchain, known != nullptr ? *known : gpu::Processor{target.processor});
  }
  return host_error(format("{} cannot build {}\n  it builds: {}", toolchain.describe(),
                           target.name(), join(toolchain.targets, " ")),
                    std::string(trim(hint)));
}

Words compiler_variables(Backend backend) {
  Words names{
      "CPATH",         "C_INCLUDE_PATH",  "CPLUS_INCLUDE_PATH",   "LIBRARY_PATH", "LD_RUN_PATH",
      "COMPILER_PATH", "GCC_EXEC_PREFIX", "CCC_OVERRIDE_OPTIONS", "SDKROOT",      "CL",
      "_CL_"};
  if (backend == Backend::hip) {
    append(names, {"HIPCC_COMPILE_FLAGS_APPEND", "HIPCC_LINK_FLAGS_APPEND", "HIP_PLATFORM",
                   "HIP_COMPILER", "HIP_RUNTIME", "HIP_PATH", "ROCM_PATH", "HSA_PATH",
                   "HIP_CLANG_PATH", "HIP_LIB_PATH", "HIP_ROCCLR_HOME", "DEVICE_LIB_PATH",
                   "HIP_DEVICE_LIB_PATH", "HIP_COMPILE_CXX_AS_HIP", "HIP_CLANG_HCC_COMPAT_MODE"});
  }
  if (backend == Backend::cuda) {
    append(names, {"NVCC_APPEND_FLAGS", "NVCC_PREPEND_FLAGS", "NVCC_CCBIN", "CUDAFE_FLAGS",
                   "PTXAS_FLAGS", "INCLUDES", "SYSTEM_INCLUDES"});
  }
  return names;
}

bool is_only_for_links(std::string_view variable) {
  return contains(Words{"LIBRARY_PATH", "LD_RUN_PATH", "HIPCC_LINK_FLAGS_APPEND", "HIP_LIB_PATH"},
                  variable);
}

Path behind_masquerade(const Path& compiler, const Environment& environment) {
  const auto is_cache = [](const Path& file) {
    return real_path(file).stem().string().ends_with("ccache");
  };
  if (!is_cache(compiler)) return compiler;
  for (const Path& folder : os::search_path(lookup(environment, "PATH"))) {
    Path candidate = os::find_program(folder / compiler.filename(), environment);
    if (!candidate.empty() && !is_cache(candidate)) return candidate;
  }
  return compiler;
}

Path host_compiler_of(const Toolchain& toolchain, const Environment& environment) {
  const Path usual = os::family() == "windows" ? "cl" : "gcc";
  const Path& named = toolchain.host_compiler;
  return os::find_program(named.empty()      ? usual
                          : is_folder(named) ? named / usual
                                             : named,
                          environment);
}

std::vector<Path> files_behind(const Toolchain& toolchain, const Environment& environment) {
  std::vector<Path> files;
  if (toolchain.backend == Backend::hip) {
    files = {toolchain.device_compiler, toolchain.device_libraries / "ocml.bc",
             toolchain.root / "bin/hipcc.pl", toolchain.root / "bin/hipcc.bin"};
  } else if (toolchain.backend == Backend::cuda) {
    const Path& nvcc = toolchain.device_compiler;
    files = {behind_masquerade(host_compiler_of(toolchain, environment), environment), nvcc};
    for (const char* name : {"bin/ptxas", "nvvm/bin/cicc"})
      files.push_back(os::find_program(nvcc.parent_path().parent_path() / name, environment));
  }
  std::erase_if(files, [](const Path& file) { return !file.is_absolute(); });
  return files;
}

}  // namespace gpubuild::host
