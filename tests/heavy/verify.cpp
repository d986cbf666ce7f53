#include "../fuzz/binaries.hpp"
#include "kernels.hpp"

namespace gpubuild::test {

TEST_CASE_FIXTURE(RealCompilers, "a project that drops a requested HIP target is caught") {
  NEEDS("hipcc");
  quick_hip_project(
      "list(REMOVE_ITEM GPU_TARGETS gfx906)\nset(GPU_TARGETS ${GPU_TARGETS} CACHE STRING "
      "\"\" FORCE)");
  CHECK(build("-a gfx906,gfx90a --ninja --no-target-check").err == Has{"libk.a lacks gfx906"});
  const Result result = gpubuild("verify");
  CHECK(result.status == k_exit_failed);
  CHECK(result.out == Has{"FAIL libk.a lacks gfx906"});
  CHECK(build("verify -a gfx90a").out == Has{"ok"});
}

TEST_CASE_FIXTURE(RealCompilers, "a project of object libraries alone reports their code") {
  NEEDS("nvcc");
  project("k CUDA", "add_library(k OBJECT k.cu)");
  CHECK(Json::parse(build("-a sm_80 --ninja --json").out)["built_architectures"] == Json{"sm_80"});
  CHECK(build("verify").out == Has{"holds sm_80"});
}

TEST_CASE_FIXTURE(RealCompilers, "a project that swaps a requested CUDA target is caught") {
  NEEDS("nvcc");
  cuda_project("set(CMAKE_CUDA_ARCHITECTURES 80-real 86-real)");
  CHECK(build("-a sm_80,sm_90 --ninja --no-target-check").err ==
        Has{"lacks sm_90, and holds sm_86, which was not requested"});
  CHECK(Json::parse(gpubuild("verify --json").out)["files"][0]["missing"] == Json{"sm_90"});

  write("build/release/libk.a", read("build/release/libk.a").substr(0, 900));
  CHECK(gpubuild("verify").out == Has{"cannot be checked: the file is truncated"});
  write("build/release/libk.a", "text");
  CHECK(gpubuild("verify").out == Has{"not a library"});
}

TEST_CASE_FIXTURE(RealCompilers, "verify says what is so of a CUDA build that is not a plain one") {
  NEEDS("nvcc");
  SUBCASE("a link has failed") {
    cuda_project("", "add_library(second SHARED k.cu)\ntarget_link_libraries(second k missing)");
    refusal("-a sm_80 --ninja", k_exit_failed);
    const Result result = gpubuild("verify");
    CHECK(result.status == k_exit_failed);
    CHECK(result.out == Has{"FAIL libsecond.so was not built"});
  }
  SUBCASE("LTO IR alone") {
    cuda_project("set(CMAKE_CUDA_ARCHITECTURES OFF)\nadd_compile_options(-rdc=true "
                 "-gencode=arch=compute_80,code=lto_80)");
    build("-a sm_80 --ninja");
    CHECK(build("verify").out == Has{"libk.a has sm_80 only as LTO IR"});
  }
  SUBCASE("a generator with several configurations") {
    cuda_project();
    build("-a sm_80 --cmake-arg '-G Ninja Multi-Config'");
    CHECK(build("verify").out == Has{"Release/libk.a holds sm_80"});
  }
}

TEST_CASE_FIXTURE(RealCompilers,
                  "verify shows each GPU's bytes, and warns long before a link would fail") {
  NEEDS("hipcc");
  quick_hip_project("");
  build("-a gfx906,gfx90a --ninja");
  const Json sizes = Json::parse(build("verify --json").out)["files"][0]["bytes"];
  CHECK(sizes.size() == 2);
  CHECK(sizes["gfx90a"] > 1000);
  CHECK(sizes["gfx90a"] < read("build/release/libk.a").size() / 2);

  // A bundle of one image, in a file with a hole.
  constexpr uint64_t k_image_size = 1400 << 20;
  const std::string id = "hipv4-amdgcn-amd-amdhsa--gfx90a";
  write("build/release/libk.a", "__CLANG_OFFLOAD_BUNDLE__" +
                                    packed({{1, 8}, {4096, 8}, {k_image_size, 8}, {id.size(), 8}}) +
                                    id);
  std::filesystem::resize_file(path("build/release/libk.a"), 4096 + k_image_size);
  const Result result = build("verify -a gfx90a");
  CHECK(result.err == Has{"has 1.4 GiB of device code"});
  CHECK(result.err == Has{"--offload-compress"});
}

}  // namespace gpubuild::test
