#include "kernels.hpp"

namespace gpubuild::test {

TEST_CASE_FIXTURE(RealCompilers,
                  "doctor builds a CUDA kernel with the real host compiler and flags") {
  NEEDS("nvcc");
  cuda_project();
  CHECK(build("doctor -a sm_80").out == Has{"a kernel compiles and links"});
  const auto complaint = [&](const std::string& arguments) {
    const Result result = gpubuild("doctor -a sm_80 " + arguments);
    CHECK(result.status == k_exit_host);
    return result.out;
  };
  CHECK(complaint("--cmake-darg CMAKE_CUDA_FLAGS=--no-such-flag") == Has{"no-such-flag"});
  write("libc/bits/mathcalls.h", R"(#include_next <bits/mathcalls.h>
#ifdef __cplusplus
extern double rsqrt(double) noexcept(true);
#endif
)");
  env["CXX"] = tool("new-g++", format("exec g++ -isystem {} \"$@\"", path("libc"))).string();
  CHECK(complaint("") == Has{"rsqrt"});
  CHECK_FALSE(exists("build"));
}

TEST_CASE_FIXTURE(RealCompilers, "doctor looks for the libraries that the preset needs") {
  NEEDS("hipcc");
  hip_project();
  write("gpubuild.toml", "[build]\nneeds = ['hip', 'sibling']");
  const Result missing = gpubuild("doctor -a gfx90a");
  CHECK(missing.status == k_exit_host);
  CHECK(missing.out == Has{"does not find the package sibling"});
  CHECK(missing.out == Has{"a kernel compiles and links"});
  write("../prefix/lib/cmake/sibling/sibling-config.cmake", "");
  env["CMAKE_PREFIX_PATH"] = (root / "prefix").string();
  CHECK(build("doctor -a gfx90a").out ==
        Has{format("sibling ({}/prefix/lib/cmake/sibling)", root)});
}

}  // namespace gpubuild::test
