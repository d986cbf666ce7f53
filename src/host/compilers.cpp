#include "gpubuild/host/compilers.hpp"

#include "gpubuild/os/system.hpp"

namespace gpubuild::host {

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
