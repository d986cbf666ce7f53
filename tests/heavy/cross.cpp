// Cross builds for aarch64.
#include "versions.hpp"

namespace gpubuild::test {
namespace {

struct Cross : Sandbox {
  Cross() {
    use_real_tools();
    write("arm.cmake", "set(CMAKE_SYSTEM_NAME Linux)\nset(CMAKE_SYSTEM_PROCESSOR aarch64)\n"
                       "set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)\n");
    write("h.cpp", "#include <string>\nstd::string h() { return std::string(99, 'h'); }\n");
    write("k.cu",
          "__global__ void k(float* p) { *p = 1; }\nvoid run() { k<<<1, 1>>>(nullptr); }\n");
  }

  std::string arguments(const std::string& more) const {
    return format("--ninja -D CMAKE_TOOLCHAIN_FILE={} {}", path("arm.cmake"), more);
  }

  // The real toolkit, with its headers and a stand-in for NVIDIA's aarch64 runtime in that folder.
  void use_toolkit_with(const std::string& target) {
    Words functions = split("__cudaRegisterFatBinary __cudaRegisterFatBinaryEnd __cudaInitModule "
                            "__cudaUnregisterFatBinary __cudaRegisterFunction __cudaGetKernel "
                            "__cudaPushCallConfiguration __cudaPopCallConfiguration "
                            "__cudaLaunchKernel cudaLaunchKernel");
    write("../runtime.c", format("void {}(void) {{}}\n", join(functions, "(void) {}\nvoid ")));
    const Result made = shell(format(R"(set -e; cd ..; cp -rs /usr/local/cuda/. cuda
cp --remove-destination /usr/local/cuda/bin/nvcc cuda/bin
rm -rf cuda/targets/aarch64-linux cuda/targets/sbsa-linux; mkdir -p cuda/targets/{0}/lib
aarch64-linux-gnu-gcc -fPIC -c runtime.c; cd cuda/targets/{0}; ln -s /usr/local/cuda/include .
ar rcs lib/libcudart_static.a ../../../runtime.o; ar rcs lib/libcudadevrt.a)",
                                     target));
    REQUIRE_MESSAGE(made.status == 0, made.err);
    env["CUDA_PATH"] = (root / "cuda").string();
  }

  std::string machines_of(const std::string& file) const {
    return shell(format("readelf -h {} | sed -n 's/ *Machine: *//p' | sort -u", file)).out;
  }
};

}  // namespace

TEST_CASE_FIXTURE(Cross, "a cross-built DEB and RPM name their processor and their needs") {
  NEEDS("aarch64-linux-gnu-g++ dpkg rpmbuild");
  std::string options = arguments("");
  std::string setting;
  SUBCASE("with a toolchain file") {}
  SUBCASE("with CXX alone") {
    options = "";
    env["CXX"] = "aarch64-linux-gnu-g++";
  }
  SUBCASE("where the project asks dpkg") {
    setting = format("set(CPACK_DEBIAN_PACKAGE_ARCHITECTURE {})",
                     trim(shell("dpkg --print-architecture").out));
  }
  project(
      "p CXX",
      "add_library(k SHARED h.cpp)\nadd_library(s STATIC h.cpp)\ninstall(TARGETS k s)\n" + setting);
  CHECK(build(options + " --package=deb,rpm").out != Has{"warning"});
  const std::string control = shell("dpkg-deb -f build/release/*.deb").out;
  CHECK(control == Has{"Architecture: arm64\n"});
  CHECK(control == Has{"Depends: libstdc++6"});
  CHECK(control != Has{"cross"});
  CHECK(shell("rpm -qp --qf '%{ARCH}' build/release/*.rpm").out == "aarch64");
}

TEST_CASE("the host code of a cross-built CUDA file is for the toolchain file's processor") {
  NEEDS("aarch64-linux-gnu-g++ clang++-19 ccache /usr/local/cuda/bin/nvcc.profile " +
        k_other_cmakes);
  for (const std::string& cmake : split(k_other_cmakes)) {
    CAPTURE(cmake);
    const bool is_oldest = cmake.ends_with("oldest");
    Cross box;
    use_cmake(box, cmake);
    box.env["CXX"] = "g++";
    box.use_toolkit_with(is_oldest ? "aarch64-linux" : "sbsa-linux");
    box.project("p CXX CUDA", "add_library(k STATIC k.cu h.cpp)");
    const Json result =
        Json::parse(box.build(box.arguments("-a sm_87,sm_90 --audit-cache --json")).out);
    CHECK(box.machines_of("build/release/libk.a") == "AArch64\n");
    CHECK(result["built_architectures"] == Json{"sm_87", "sm_90"});
    CHECK(result["cache"]["bypassed"] == 0);
    if (is_oldest) continue;
    box.write("arm.cmake", box.read("arm.cmake") +
                               "set(CMAKE_CXX_COMPILER clang++-19)\n"
                               "set(CMAKE_CXX_COMPILER_TARGET aarch64-linux-gnu)");
    box.build(box.arguments("-a sm_90 --build_dir clang"));
    CHECK(box.machines_of("clang/release/libk.a") == "AArch64\n");
  }
}

TEST_CASE_FIXTURE(Cross, "a cross build of CUDA stops if nvcc cannot follow it") {
  NEEDS("aarch64-linux-gnu-g++ /usr/local/cuda/bin/nvcc.profile");
  use_toolkit_with("unrelated");
  project("p CXX CUDA", "add_library(k STATIC k.cu h.cpp)");
  CHECK(refusal(arguments("-a sm_90"), k_exit_failed) == Has{"cuda-cross-sbsa (Grace)"});
  env["CUDAHOSTCXX"] = "g++";
  CHECK(refusal(arguments("-a sm_90 --fresh"), k_exit_failed) ==
        Has{"Name the cross compiler in CUDAHOSTCXX"});
}

}  // namespace gpubuild::test
