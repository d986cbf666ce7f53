#include "kernels.hpp"

namespace gpubuild::test {

TEST_CASE_FIXTURE(
    RealCompilers,
    "the example's packages open with their own tools, and the DEB can be built against") {
  NEEDS("dpkg rpm rpmbuild unzip tar git");
  copy_example();
  REQUIRE(shell("git init -q && git add . && git -c user.name=test -c user.email=test@localhost "
                "commit -qm first")
              .status == 0);
  build("--backend cpu --ninja --package=deb,rpm,tgz,zip");
  for (const char* lister :
       {"dpkg -c *.deb", "rpm -qlp *.rpm", "tar tzf *.tar.gz", "unzip -l *.zip"}) {
    CHECK(shell(format("cd build/release && {}", lister)).out ==
          Has{"include/tinyblas/tinyblas.hpp"});
  }
  CHECK(shell("cd build/release && sha256sum -c SHA256SUMS").status == 0);
  CHECK(Json::parse(read("build/release/manifest.json"))["source_commit"] ==
        trim(shell("git rev-parse HEAD").out));

  write("../user/CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.21)
project(user CXX)
find_package(tinyblas REQUIRED)
add_executable(user ../project/clients/test.cpp)
target_link_libraries(user tinyblas::tinyblas))");
  const Result used = shell(format(
      R"(set -e; scratch={}/scratch; mkdir -p $scratch/var/lib/dpkg/updates; touch $scratch/var/lib/dpkg/status
dpkg --root=$scratch --log=/dev/null --force-not-root --force-depends -i build/release/*.deb >&2
cd ../user; cmake -B b -DCMAKE_PREFIX_PATH=$scratch/usr >&2; cmake --build b >&2; b/user)",
      root));
  CHECK_MESSAGE(used.out == "passed on cpu\n", used.err);
}

TEST_CASE_FIXTURE(RealCompilers,
                  "a library that uses rocm-cmake is built, installed and packaged") {
  NEEDS("hipcc dpkg /usr/share/rocm/cmake");
  project("rocsparse CXX", R"(find_package(ROCM REQUIRED CONFIG PATHS ${ROCM_PATH})
include(ROCMSetupVersion)
include(ROCMCreatePackage)
include(ROCMInstallTargets)
include(ROCMCheckTargetIds)
rocm_setup_version(VERSION 2.3.0)
rocm_check_target_ids(checked TARGETS ${GPU_TARGETS})
find_package(hip REQUIRED)
add_library(rocsparse SHARED k.cpp)
target_link_libraries(rocsparse PRIVATE hip::device)
rocm_install_targets(TARGETS rocsparse)
rocm_create_package(NAME rocsparse DESCRIPTION "A stand-in" MAINTAINER "Nobody <nobody@localhost>"))");
  write("LICENSE", "None");
  write("toolchain-linux.cmake",
        "if(NOT DEFINED ENV{CXX})\n  set(CMAKE_CXX_COMPILER /opt/none/bin/amdclang++)\nendif()");
  build("-a gfx90a -i --ninja");
  build("verify");
  const std::string contents =
      shell("for package in build/release/*.deb; do dpkg -c $package; done").out;
  CHECK(contents == Has{"librocsparse.so"});
  CHECK(contents != Has{"rocsparse-install"});
}

}  // namespace gpubuild::test
