#include "gpubuild/configure/project/switches.hpp"

#include "gpubuild/model/gpu/spelling.hpp"
#include "gpubuild/model/gpu/target.hpp"
#include "gpubuild/model/gpu/target_spec.hpp"
#include "sandbox.hpp"

namespace gpubuild::test {
namespace {

using gpu::Vendor;

gpu::Targets target_list(const char* list) {
  return gpu::parse_target_spec(list).targets;
}

cmake::CacheEntry option(const std::string& name, const char* value = "OFF",
                         const char* help = "") {
  return {{name, "BOOL", value}, help};
}

cmake::CacheEntry text(const char* name, const char* value, const char* help = "",
                       Words choices = {}) {
  return {{name, "STRING", value}, help, std::move(choices)};
}

std::string described(const project::Switches& switches) {
  Words parts;
  for (const project::Switch& one : switches) parts.push_back(one.name + "=" + one.value);
  return join(parts, " ");
}

}  // namespace

TEST_CASE("a GPU switch is known by its name, and its relatives are not taken for it") {
  const auto found = [](const cmake::Cache& cache, Vendor vendor = Vendor::nvidia) {
    return described(project::gpu_switches(cache, "My-Lib", vendor));
  };
  for (const std::string name :
       {"USE_CUDA", "with_cuda", "MYLIB_CUDA", "My_Lib_ENABLE_CUDA", "MLB_GPU",
        "MYLIB_BUILD_CUDA_BACKEND", "MYLIB_GPU_WITH_CUDA", "OTHER_CUDA"}) {
    CHECK(found({option(name)}) == name + "=ON");
  }
  for (const char* name : {"MYLIB_CUDA_FORCE_SLOW_PATH", "MYLIB_GPU_DIRECT", "EXAMPLES_ENABLE_CUDA",
                           "MYLIB_CUDA_TESTS", "FORCE_CUDA", "USE_HIP", "CUDA_VERBOSE_BUILD"}) {
    CHECK(found({option(name)}) == "");
  }
  CHECK(found({option("MYLIB_DISABLE_CUDA", "ON")}) == "MYLIB_DISABLE_CUDA=OFF");
  CHECK(found({option("OTHER_CUDA"), option("MYLIB_GPU"), option("USE_CUDA")}) ==
        "USE_CUDA=ON MYLIB_GPU=ON OTHER_CUDA=ON");
  CHECK(found({option("FAST", "OFF", "Build with CUDA support")}) == "FAST=ON");
  CHECK(found({option("FAST", "OFF", "Generate CUDA debug information")}) == "");

  const cmake::Cache choices{text("MYLIB_GPU_BACKEND", "OFF", "", {"OFF", "CUDA", "ROCM"})};
  CHECK(found(choices) == "MYLIB_GPU_BACKEND=CUDA");
  CHECK(found(choices, Vendor::amd) == "MYLIB_GPU_BACKEND=ROCM");
  CHECK(found({text("MYLIB_BACKEND", "cpu", "hip, cuda or cpu")}) == "MYLIB_BACKEND=cuda");
  const cmake::Cache prefixed{text("MYLIB_BACKEND", "MYLIB_BACKEND_CUDA")};
  CHECK(found(prefixed, Vendor::amd) == "MYLIB_BACKEND=MYLIB_BACKEND_HIP");
  CHECK(found({text("MYLIB_BACKEND", "on-hip", "", {"on-hip", "on-cpu"})}) == "");
  CHECK(found({text("MYLIB_FLAGS", "", "More flags for CUDA")}) == "");
}

TEST_CASE("a switch for tests is the project's own, and no bundled dependency's") {
  const auto found = [](const char* name) {
    return described(project::test_switches({option(name)}, "mylib"));
  };
  for (const std::string name : {"MYLIB_BUILD_TESTS", "build_tests", "MYLIB_ENABLE_TESTING",
                                 "GOOGLE_TEST", "MYLIB_TEST_ENABLE_UNIT_TESTS"}) {
    CHECK(found(name.c_str()) == name + "=ON");
  }
  for (const char* name : {"FMT_TEST", "gtest_build_tests", "MYLIB_FAST_TESTS",
                           "MYLIB_TEST_ENABLE_GTEST", "BUILD_TESTING", "MYLIB_BUILD_EXAMPLES"}) {
    CHECK(found(name) == "");
  }
}

TEST_CASE("a variable for the targets is found with its spelling") {
  const auto found = [](const cmake::Cache& cache, const char* list = "sm_86,sm_90a") {
    const gpu::Targets wanted = target_list(list);
    const auto variables = project::list_variables(cache, "tile", wanted[0].vendor);
    if (variables.empty()) return std::string();
    return variables[0].name + "=" + gpu::spelled_like(wanted, variables[0].spellings[0]);
  };
  CHECK(found({text("TILE_NVCC_ARCHS_ENABLED", "75;80"), text("TILE_NVCC_ARCHS", "75;80")}) ==
        "TILE_NVCC_ARCHS=86;90a");
  CHECK(found({text("CUDA_ARCH_BIN", "7.5 8.0")}) == "CUDA_ARCH_BIN=8.6 9.0a");
  CHECK(found({text("GPU_TARGET", "Auto", "One or more, such as sm_70,sm_80.")}) ==
        "GPU_TARGET=sm_86,sm_90a");
  CHECK(found({text("TILE_SM", "75-real")}) == "TILE_SM=86-real;90a-real");
  CHECK(found({text("TILE_AMDGPU_TARGETS", "")}, "gfx90a,gfx942") ==
        "TILE_AMDGPU_TARGETS=gfx90a;gfx942");
  CHECK(found({text("TILE_AMDGPU_TARGETS", "")}) == "");
  CHECK(found({text("TILE_ARCH", "x86_64"), text("TILE_BLOCK_SIZE", "80")}) == "");
  CHECK(found({text("GPU_BUILD_TARGETS", "gfx906")}, "gfx90a") == "");
  const auto amd =
      project::list_variables({text("TILE_GFX", "gfx906,gfx908")}, "tile", Vendor::amd);
  CHECK(gpu::spelled_like(target_list("gfx90a:xnack-,gfx90a:xnack+,gfx942"),
                          amd.at(0).spellings.at(1)) == "gfx90a,gfx942");
  CHECK(gpu::spelled_like(target_list("8.0+PTX;9.0"), "7.5") == "8.0+PTX;9.0");
  for (const char* list : {"sm_75,80,compute_90a", "gfx90a:xnack-,gfx11-generic"})
    CHECK(gpu::parse_cmake_names(gpu::cmake_names(target_list(list))) == target_list(list));
  CHECK(gpu::spelled_like(target_list("80"), "-gencode") ==
        "-gencode=arch=compute_80,code=sm_80;-gencode=arch=compute_80,code=compute_80");
}

TEST_CASE("one switch for each GPU is told from one for each CPU") {
  const cmake::Cache cache{option("K_ARCH_ARMV80"), option("K_ARCH_AMPERE80"),
                           option("K_ARCH_HOPPER90", "ON"), option("K_ARCH_AMD_GFX90A")};
  CHECK(described(project::processor_switches(cache, target_list("sm_80"))) ==
        "K_ARCH_AMPERE80=ON K_ARCH_HOPPER90=OFF");
  CHECK(described(project::processor_switches(cache, target_list("gfx90a:xnack-"))) ==
        "K_ARCH_AMD_GFX90A=ON");
  CHECK(project::processor_switches(cache, target_list("sm_80,sm_86")).empty());
}

TEST_CASE("the targets in a compiler's flags") {
  const std::pair<const char*, const char*> rows[] = {
      {"--generate-code=arch=compute_80,code=[compute_80,sm_80]", "sm_80 compute_80"},
      {"-gencode arch=compute_90a,code=sm_90a -gencode=arch=compute_75,code=lto_75",
       "sm_75 sm_90a"},
      {"-arch=sm_75 -arch sm_86", "sm_86 compute_86"},
      {"-arch=compute_80 -code=sm_80,sm_86", "sm_80 sm_86"},
      {"--offload-arch=gfx90a:xnack-,gfx942 --offload-arch=gfx906 --no-offload-arch=gfx942",
       "gfx906 gfx90a:xnack-"},
      {"-arch x86_64 -march=native", ""},
  };
  for (const auto& [flags, expected] : rows)
    CHECK(gpu::describe_targets(gpu::targets_in_flags(split(flags)).targets) == expected);
  CHECK(gpu::targets_in_flags({"-arch=all-major"}).word == "all-major");
}

TEST_CASE("code stands in for a target if that GPU can run it") {
  const auto lacking = [](const char* wanted, const char* held) {
    return gpu::describe_targets(gpu::lacking(target_list(wanted), target_list(held)));
  };
  CHECK(lacking("sm_90", "sm_90a") == "");
  CHECK(lacking("sm_90a", "sm_90") == "sm_90a");
  CHECK(lacking("80", "sm_80") == "compute_80");
  CHECK(lacking("gfx1100,gfx90a:xnack+", "gfx11-generic,gfx90a") == "");
  CHECK(lacking("gfx90a", "gfx90a:xnack+") == "gfx90a");
  CHECK(gpu::describe_targets(gpu::for_other_gpus(target_list("sm_80"), target_list("80;sm_90"))) ==
        "sm_90");
}

}  // namespace gpubuild::test
