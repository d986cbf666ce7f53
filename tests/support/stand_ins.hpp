// GPU toolchains that only answer questions, for tests of how they are found and judged.
#pragma once

#include "sandbox.hpp"

namespace gpubuild::test {

// A ROCm whose clang knows `processors` and whose device libraries cover `libraries`.
inline Path fake_rocm(const Sandbox& box, const std::string& folder,
                      const std::string& processors = "gfx906 gfx90a gfx1030 gfx1100",
                      const std::string& libraries = "906 90a 1030") {
  Path root = absolute_from(box.root, folder);
  box.tool(
      format("{}/bin/hipcc", root),
      format(
          R"(echo ' "{0}/llvm/bin/clang" "-cc1" "-mlink-builtin-bitcode" "{0}/amdgcn/bitcode/ocml.bc"' >&2)",
          root));
  box.tool(format("{}/llvm/bin/clang++", root),
           format("printf '\\t%s\\n' fiji generic {} >&2", processors));
  for (const std::string& name : split(libraries))
    write_file(root / format("amdgcn/bitcode/oclc_isa_version_{}.bc", name), "");
  write_file(root / "share/hip/version", "HIP_VERSION_MAJOR=6\nHIP_VERSION_MINOR=1\n");
  return root;
}

inline Path fake_cuda(const Sandbox& box, const std::string& folder,
                      const std::string& version = "13.0",
                      const std::string& targets = "sm_75 sm_80 sm_90 sm_120 sm_100") {
  Path root = absolute_from(box.root, folder);
  box.tool(format("{}/bin/nvcc", root), format(R"(case $1 in
--version) echo "Cuda compilation tools, release {0}, V{0}.1" ;;
--list-gpu-code) printf '%s\n' {1} ;;
--help) echo "'sm_35a', 'sm_90','sm_90a','sm_100f'" ;;
esac)",
                                               version, targets));
  return root;
}

}  // namespace gpubuild::test
