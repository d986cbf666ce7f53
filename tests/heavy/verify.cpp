#include "kernels.hpp"

namespace gpubuild::test {

TEST_CASE_FIXTURE(RealCompilers, "a project that drops a requested HIP target is caught") {
  NEEDS("hipcc");
  hip_project("list(REMOVE_ITEM GPU_TARGETS gfx906)\nset(GPU_TARGETS ${GPU_TARGETS} CACHE STRING "
              "\"\" FORCE)");
  CHECK(build("-a gfx906,gfx90a --ninja").err == Has{"libk.a lacks gfx906"});
  const Result result = gpubuild("verify");
  CHECK(result.status == k_exit_failed);
  CHECK(result.out == Has{"FAIL libk.a lacks gfx906"});
  CHECK(build("verify -a gfx90a").out == Has{"ok"});
}

TEST_CASE_FIXTURE(RealCompilers, "a project that swaps a requested CUDA target is caught") {
  NEEDS("nvcc");
  cuda_project("set(CMAKE_CUDA_ARCHITECTURES 80-real 86-real)");
  CHECK(build("-a sm_80,sm_90 --ninja").err ==
        Has{"lacks sm_90, and holds sm_86, which was not requested"});
  CHECK(Json::parse(gpubuild("verify --json").out)["files"][0]["missing"] == Json{"sm_90"});

  write("build/release/libk.a", read("build/release/libk.a").substr(0, 900));
  CHECK(gpubuild("verify").out == Has{"cannot be checked: the file is truncated"});
  write("build/release/libk.a", "text");
  CHECK(gpubuild("verify").out == Has{"not a library"});
}

}  // namespace gpubuild::test
