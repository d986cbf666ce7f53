#include "kernels.hpp"

namespace gpubuild::test {

TEST_CASE_FIXTURE(RealCompilers, "a project that drops a requested HIP target is caught") {
  NEEDS("hipcc");
  hip_project("list(REMOVE_ITEM GPU_TARGETS gfx906)\nset(GPU_TARGETS ${GPU_TARGETS} CACHE STRING "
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

}  // namespace gpubuild::test
