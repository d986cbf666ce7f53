#include "gpubuild/base/os/system.hpp"
#include "kernels.hpp"
#include "versions.hpp"

namespace gpubuild::test {

TEST_CASE_FIXTURE(RealCompilers, "a target that the real compiler cannot build is refused") {
  NEEDS("hipcc nvcc");
  hip_project();
  CHECK(refusal("-a sm_30", k_exit_host) == Has{"cannot build sm_30"});
  CHECK(refusal("-a gfx1399", k_exit_host) == Has{"cannot build gfx1399"});
  // clang 15 knows this one, and the device libraries of HIP 5.2 do not.
  if (build("detect").out == Has{"HIP 5.2"})
    CHECK(refusal("-a gfx1100", k_exit_host) == Has{"cannot build gfx1100"});
  CHECK_FALSE(exists("build"));
}

TEST_CASE_FIXTURE(RealCompilers, "an enable_language(HIP) project builds with no flag") {
  NEEDS("hipcc");
  project("k CXX HIP", "add_library(k SHARED k.hip)");
  build("-a gfx906,gfx1030 --ninja --cmake-darg CMAKE_HIP_FLAGS=-O1");
  CHECK(build("verify").out == Has{"holds gfx1030 gfx906"});
}

TEST_CASE_FIXTURE(RealCompilers,
                  "a toolchain file that insists on a missing amdclang++ still builds") {
  NEEDS("hipcc");
  project("rocblas C CXX", "find_package(hip REQUIRED)\nadd_library(k SHARED "
                           "k.cpp)\ntarget_link_libraries(k hip::device)\ninstall(TARGETS k)");
  write("toolchain-linux.cmake", R"(set(CMAKE_CXX_COMPILER /nowhere/bin/amdclang++)
set(CMAKE_C_COMPILER /nowhere/bin/amdclang))");
  env["ROCM_RPATH"] = "$ORIGIN/../lib";
  build("-a gfx90a -r --ninja");
  CHECK(build("verify").out == Has{"holds gfx90a"});
  CHECK(shell("readelf -d build/release/rocblas-install/lib/libk.so").out ==
        Has{"runpath: [$ORIGIN/../lib"});
}

TEST_CASE_FIXTURE(RealCompilers, "hipcc is not left to guess when the project passes no target") {
  NEEDS("hipcc");
  project("k CXX", "add_library(k k.cpp)");
  for (const std::string target : {"gfx906", "gfx1030"}) {
    build("-a " + target);
    CHECK(build("verify").out == Has{"holds " + target + "\n"});
  }
}

TEST_CASE_FIXTURE(RealCompilers,
                  "CXX becomes nvcc's host compiler, and a mismatch is named first") {
  NEEDS("nvcc");
  cuda_project();
  env["CXX"] = tool("my-g++", format("echo \"$@\" >>{}/calls; exec g++ \"$@\"", root)).string();
  build("-a sm_80 --ninja");
  CHECK(read("../calls") == Has{path("k.cu").string()});

  tool("my-g++", "exec g++ -U__GNUC__ -D__GNUC__=99 \"$@\"");
  CHECK(refusal("-a sm_80 --ninja", k_exit_host) ==
        Has{"as its host compiler: unsupported GNU version"});
}

TEST_CASE_FIXTURE(RealCompilers, "a script on PATH leads to the toolkit behind it") {
  NEEDS("nvcc hipcc");
  const auto toolkits = [&] {
    Words found;
    const Json host = Json::parse(build("detect --json").out);
    for (const Json& toolchain : host["toolchains"])
      found.push_back(format("{} {}", toolchain.value("root", ""), toolchain.value("version", "")));
    return found;
  };
  const Words plain = toolkits();
  for (const char* name : {"nvcc", "hipcc"})
    tool(name, format("exec {} \"$@\"", os::find_program(name, env)));
  CHECK(toolkits() == plain);

  cuda_project();
  env["CXX"] = tool("my-g++", "exec g++ -U__GNUC__ -D__GNUC__=99 \"$@\"").string();
  CHECK(refusal("-a sm_80", k_exit_host) == Has{"as its host compiler"});
}

TEST_CASE_FIXTURE(RealCompilers, "nvcc's own choice of host compiler stands") {
  NEEDS("nvcc");
  cuda_project();
  env["CXX"] = tool("my-g++", "exec g++ -U__GNUC__ -D__GNUC__=99 \"$@\"").string();
  env["NVCC_CCBIN"] = os::find_program("g++", env).string();
  CHECK(build("-a sm_80 --ninja").out == Has{"built for: sm_80"});
}

TEST_CASE_FIXTURE(RealCompilers, "an nvcc that is named through a link is run by its own name") {
  NEEDS("nvcc");
  cuda_project();
  const Path toolkit =
      Json::parse(build("detect --json").out)["toolchains"].back()["root"].get<std::string>();
  make_folder(root / "targets/bin");
  std::filesystem::create_symlink(toolkit / "bin/nvcc", root / "targets/bin/nvcc");
  SUBCASE("CUDA_PATH") {
    env["CUDA_PATH"] = (root / "targets").string();
  }
  SUBCASE("CUDACXX") {
    env["CUDACXX"] = (root / "targets/bin/nvcc").string();
  }
  CHECK(build("-a sm_80 --ninja").out == Has{"built for: sm_80"});
}

TEST_CASE_FIXTURE(RealCompilers,
                  "a HIP compiler that the user names works as well as one that is found") {
  NEEDS("hipcc");
  project("k CXX HIP", "add_library(k k.hip)");
  const std::string clang = plan("-a gfx90a").variable("GPUBUILD_HIP_COMPILER");
  std::string arguments;
  SUBCASE("HIPCXX") {
    env["HIPCXX"] = clang;
  }
  SUBCASE("HIPCXX is hipcc") {
    env["HIPCXX"] = "hipcc";
  }
  SUBCASE("CMake's variable") {
    arguments = "--cmake-darg CMAKE_HIP_COMPILER=" + clang;
  }
  SUBCASE("CXX") {
    env["CXX"] = clang;
    hip_project();
  }
  CHECK(build("-a gfx90a --ninja " + arguments).out == Has{"built for: gfx90a"});
  // The build tool runs CMake again, without gpubuild.
  write("CMakeLists.txt", read("CMakeLists.txt") + "target_compile_definitions(k PRIVATE AGAIN)");
  CHECK(shell("ninja -C build/release").status == 0);
}

TEST_CASE_FIXTURE(RealCompilers, "a project may make unset variables an error, for its own code") {
  NEEDS("nvcc cmake-newest");
  use_cmake(*this, "cmake-newest");
  write(
      "CMakePresets.json",
      R"({"version": 12, "configurePresets": [{"name": "p", "errors": {"uninitialized": true}}]})");
  const std::string options = "--cmake-preset p -a sm_80 --ninja --configure-only";
  cuda_project("message(STATUS ${mine})");
  const std::string output = gpubuild(options).all();
  CHECK(output == Has{"uninitialized variable 'mine'"});
  CHECK(output != Has{"(uninitialized) at build"});
}

}  // namespace gpubuild::test
