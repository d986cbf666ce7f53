#include "stand_ins.hpp"

namespace gpubuild::test {
namespace {

std::string on_host(const Sandbox& box, const char* family, const char* cpu) {
  box.write(
      format("{}/host.json", box.root),
      format(
          R"({{"os": {{"family": "{}", "arch": "{}"}}, "cores": 4, "memory_bytes": 17179869184}})",
          family, cpu));
  return format(" --host-file {}/host.json", box.root);
}

struct Xgboost : Sandbox {
  const std::string preset = "--preset xgboost-jvm ";
  Xgboost() {
    project("xgboost C", R"(add_library(xgboost4j SHARED jni.c)
set_target_properties(xgboost4j PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_SOURCE_DIR}/lib))");
    for (const char* name : {"jni.c", "lib/keep.txt", "jvm-packages/CMakeLists.txt",
                             "python-package/xgboost/tracker.py", "demo/data/agaricus.txt.test"}) {
      write(name, "");
    }
    write("demo/CLI/regression/mapfeat.py", "touch machine.txt");
    write("demo/CLI/regression/mknfold.py", "cp $1 $1.train");
    tool("python3", "exec sh \"$@\"");
  }
};

struct Hipsycl : Sandbox {
  Hipsycl() {
    release(9, 1);
    write("syclcc.json",
          R"({"default-cpu-cxx": "wrapper", "default-cuda-link-line": "-lcudart", "other": 1})");
    llvm("12.0.1", "Release");
    tool("../llvm/bin/clang++", "");
    for (const char* name :
         {"lib/cmake/llvm/LLVMExports.cmake", "lib/clang/12/include/__clang_cuda_runtime_wrapper.h",
          "lib/libc++.so", "lib/libc++abi.so"}) {
      write(format("../llvm/{}", name), "");
    }
    for (const char* name : {"filesystem", "fiber", "context"})
      write(format("../boost/lib/libboost_{}.so", name), "");
    write("../boost/include/boost/version.hpp",
          "//  BOOST_VERSION % 100 is the patch level\n#define BOOST_VERSION 106800\n");
    tool("python3", "echo Python 3.11.2");
    env["BOOST_ROOT"] = path("../boost").string();
    env["PATH"] += format(":{}/llvm/bin", root);
  }

  void release(int minor, int patch) const {
    project("hipSYCL NONE", format("set(HIPSYCL_VERSION_MAJOR 0)\nset(HIPSYCL_VERSION_MINOR "
                                   "{})\nset(HIPSYCL_VERSION_PATCH {})\n"
                                   "install(FILES syclcc.json DESTINATION etc/hipSYCL)",
                                   minor, patch));
  }
  void llvm(const char* version, const char* mode) const {
    tool("../llvm/bin/llvm-config",
         format("case $1 in --prefix) echo {}/llvm ;; --version) echo {} ;; *) echo {} ;; esac",
                root, version, mode));
  }
  void cuda(const char* version) { env["CUDA_PATH"] = fake_cuda(*this, "cuda", version).string(); }
  std::string unmet(const std::string& arguments = "") const {
    return refusal(arguments, k_exit_host);
  }
};

}  // namespace

TEST_CASE_FIXTURE(Xgboost, "xgboost-jvm: the variables follow the backend and the environment") {
  const Plan cpu = plan(preset);
  CHECK(cpu.text("build_dir") == path("build").string());
  CHECK(contains(cpu.argv("configure"), "-DUSE_OPENMP:BOOL=ON"));
  CHECK(cpu.variable("USE_CUDA") + cpu.variable("JVM_BINDINGS") + cpu.variable("RABIT_MOCK") ==
        "OFFON(unset)");

  env["RABIT_MOCK"] = "";
  env["GPU_ARCH_FLAG"] = "-DGPU_COMPUTE_VER=75";
  const Plan cuda = plan(preset + "--use-cuda ON --log ON");
  CHECK(cuda.text("build_dir") == path("build-gpu").string());
  for (const char* name : {"USE_CUDA", "USE_NCCL", "LOG_CAPI_INVOCATION", "RABIT_MOCK"})
    CHECK(cuda.variable(name) == "ON");
  CHECK(cuda.variable("USE_DLOPEN_NCCL") + cuda.variable("GPU_COMPUTE_VER") == "OFF75");
  CHECK(cuda.argv("copy-library")[3] == Has{"xgboost4j-gpu/src/main/resources/lib/linux/"});
  const Plan hip = plan(preset + "--use-hip ON");
  CHECK(hip.variable("USE_RCCL") + hip.variable("USE_NCCL") + hip.variable("USE_DLOPEN_RCCL") ==
        "ONOFFOFF");
  CHECK(plan(preset + "-a sm_90").variable("USE_NCCL") == "ON");

  env["MAVEN_SKIP_NATIVE_BUILD"] = "";
  CHECK(build(preset).err == Has{"MAVEN_SKIP_NATIVE_BUILD is set"});
  CHECK_FALSE(exists("build"));
}

TEST_CASE_FIXTURE(Xgboost, "xgboost-jvm: other systems") {
  const Plan mac = plan(preset + on_host(*this, "macos", "arm64"));
  CHECK(mac.variable("USE_OPENMP") == "OFF");
  CHECK(mac.env("JAVA_HOME") == "$(/usr/libexec/java_home)");
  CHECK(join(mac.argv("copy-library"), " ") ==
        Has{"lib/macos/aarch64 " + path("lib/libxgboost4j.dylib").string()});
  CHECK(plan(preset + on_host(*this, "solaris", "sun4v")).argv("copy-library")[3] ==
        Has{"lib/solaris/sparc"});
  const Plan windows = plan(preset + on_host(*this, "windows", "AMD64"));
  CHECK_FALSE(contains(windows.argv("configure"), "-G"));
  CHECK(contains(windows.step("configure")["alternatives"].at(2), "Visual Studio 15 2017"));
  CHECK(windows.argv("copy-library")[4] == Has{"xgboost4j.dll"});
  CHECK(plan(preset + on_host(*this, "linux", "s390x")).err == Has{"no folder for linux on s390x"});
}

TEST_CASE_FIXTURE(Xgboost,
                  "xgboost-jvm: a real run from jvm-packages never ships a stale library") {
  dir /= "jvm-packages";
  build(preset);
  for (const char* name :
       {"xgboost4j/src/main/resources/tracker.py", "xgboost4j/src/test/resources/agaricus.txt.test",
        "xgboost4j-spark/src/test/resources/machine.txt.train", "../lib/keep.txt"}) {
    CHECK(exists(name));
  }
  dir = dir.parent_path();
  write("lib/libxgboost4j.so", "from the other backend's build");
  build(preset);
  CHECK(shell("head -c 4 jvm-packages/xgboost4j/src/main/resources/lib/linux/*/libxgboost4j.so")
            .out == "\177ELF");
}

TEST_CASE_FIXTURE(Xgboost, "xgboost-jvm: the layout and the flags of XGBoost 3") {
  project("xgboost VERSION 3.2.0 LANGUAGES C");
  write("demo/data/regression/mapfeat.py", "");
  env["GPU_ARCH_FLAG"] = "80;90";
  const Plan cuda = plan(preset + "--use-cuda ON --use-openmp OFF --use-debug ON --use-nvtx ON "
                                  "--plugin-rmm ON");
  CHECK(cuda.variable("CMAKE_CUDA_ARCHITECTURES") == "80;90");
  CHECK(cuda.variable("CMAKE_BUILD_TYPE") == "Debug");
  CHECK(cuda.variable("USE_OPENMP") + cuda.variable("USE_NVTX") + cuda.variable("PLUGIN_RMM") ==
        "OFFONON");
  CHECK(cuda.step("map-features")["cwd"] == path("demo/data/regression").string());
  CHECK(cuda.argv("copy-library")[3] == Has{"/xgboost4j/src/main/resources/lib/linux/"});
  CHECK(cuda.argv("copy-spark-data")[3] == Has{"/xgboost4j-spark/src/test/resources"});
  CHECK(cuda.argv("copy-spark-gpu-data")[3] == Has{"/xgboost4j-spark-gpu/src/test/resources"});
  CHECK_FALSE(contains(cuda.steps(), "copy-tracker"));

  const Plan cpu = plan(preset);
  CHECK(cpu.text("backend") == "cpu");
  CHECK_FALSE(contains(cpu.steps(), "copy-spark-gpu-data"));
  CHECK(plan(preset + on_host(*this, "macos", "arm64")).variable("USE_OPENMP") == "ON");
}

TEST_CASE_FIXTURE(Hipsycl, "hipsycl: releases before and after 0.9.1") {
  write("../boost/include/boost/version.hpp", "#define BOOST_VERSION 108100\n");
  cuda("12.4");
  release(9, 4);
  CHECK(plan("--cuda").err.empty());

  project("hipSYCL NONE",
          "set(ACPP_VERSION_MAJOR 24)\nset(ACPP_VERSION_MINOR 06)\nset(ACPP_VERSION_PATCH 0)");
  const Plan renamed = plan("--cuda --prefix out");
  CHECK(join(renamed.argv("set-compiler"), " ") == Has{"acpp-core.json"});
  CHECK(join(renamed.argv("add-rpaths"), " ") == Has{"acpp-cuda.json"});
  CHECK_FALSE(contains(plan("--prefix out").steps(), "add-rpaths"));

  project("hipSYCL NONE");
  write("src/runtime/CMakeLists.txt", "");
  CHECK(plan().err.empty());
  write("src/libhipSYCL/CMakeLists.txt", "");
  CHECK(unmet("--cuda") == Has{"hipSYCL 0.8.0 needs CUDA 9 to 10.0"});
}

TEST_CASE_FIXTURE(Hipsycl, "hipsycl: installs and edits the driver's configuration once") {
  CHECK(plan().variable("LLVM_DIR") == path("../llvm/lib/cmake/llvm").string());
  CHECK(plan().variable("WITH_CUDA_BACKEND") == "FALSE");
  build("--prefix out");
  build("--prefix out");
  const Json edited = Json::parse(read("out/etc/hipSYCL/syclcc.json"));
  CHECK(edited["default-cuda-link-line"] == format("-lcudart -rpath {}/llvm/lib", root));
  CHECK(edited["default-cpu-cxx"] == format("{}/basics/c++", root));
  CHECK(edited["other"] == 1);
  write("out/etc/old/syclcc.json", "{}");
  CHECK(refusal("--prefix out", k_exit_failed) == Has{"etc/old/syclcc.json"});
}

TEST_CASE_FIXTURE(Hipsycl, "hipsycl: each requirement has its reason") {
  SUBCASE("CUDA") {
    cuda("10.1");
    CHECK(plan("--cuda").variable("CUDA_TOOLKIT_ROOT_DIR") == env["CUDA_PATH"]);
    CHECK(plan("--cuda").err.empty());
    CHECK(unmet("--cuda --project-version 0.8.0") == Has{"needs CUDA 9 to 10.0"});
    cuda("13.0");
    CHECK(unmet("--cuda") == Has{"needs CUDA 9 to 10.1"});
    CHECK(plan("--cuda --ignore-requirements").err.empty());
  }
  SUBCASE("LLVM") {
    cuda("10.1");
    llvm("8.0.0", "Debug");
    CHECK(plan().err.empty());
    CHECK(unmet("--cuda") == Has{"9 for CUDA; this is 8.0.0"});
    CHECK(unmet("--cuda") == Has{"Debug build of LLVM"});
    write("../llvm/other/LLVMExports.cmake", "");
    remove_tree(path("../llvm/bin/clang++"));
    CHECK(unmet() == Has{"llvm/other/LLVMExports.cmake"});
    CHECK(unmet("--ignore-requirements") == Has{"clang++ is not an executable"});
    CHECK(unmet("--llvm-prefix nowhere") == Has{"none was found"});
  }
  SUBCASE("the oldest tools") {
    llvm("7.1.0", "Release");
    release(8, 0);
    tool("cmake", "echo cmake version 3.4.3");
    env["CXX"] = tool("old-g++", "echo 'g++ (GCC) 4.9.4'; echo Free Software Foundation").string();
    for (const char* reason :
         {"LLVM 8 or later", "CMake 3.5 or later", "C++14, for which gcc 4.9.4"})
      CHECK(unmet() == Has{reason});
  }
  SUBCASE("Boost, Python and gcc") {
    write("../boost/include/boost/version.hpp", "#define BOOST_VERSION 108100\n");
    remove_tree(path("../boost/lib/libboost_fiber.so"));
    tool("python3", "echo Python 2.7.18");
    env["CXX"] = tool("old-g++", "echo 'g++ (GCC) 7.5.0'; echo Free Software Foundation").string();
    for (const char* reason :
         {"Boost 1.67 to 1.69", "fiber and context", "Python 3", "C++17, for which gcc 7.5.0"})
      CHECK(unmet() == Has{reason});
    release(8, 0);
    CHECK(unmet() != Has{"Boost"});
    CHECK(unmet() != Has{"gcc"});
    remove_tree(path("../boost/lib"));
    CHECK(unmet() == Has{"filesystem library"});
  }
  CHECK_FALSE(exists("build"));
}

TEST_CASE("llvm-amdgpu") {
  Sandbox box;
  const auto version = [](int major) {
    return format(
        "set(LLVM_VERSION_MAJOR {})\nset(LLVM_VERSION_MINOR 0)\nset(LLVM_VERSION_PATCH 6)\n",
        major);
  };
  const std::string preset = "--preset llvm-amdgpu ";
  box.write("llvm-15.0.6.src/CMakeLists.txt",
            "cmake_minimum_required(VERSION 3.21)\nproject(LLVM NONE)\n" + version(15) +
                "install(FILES CMakeLists.txt DESTINATION ${LLVM_TARGETS_TO_BUILD})");
  const Plan recent = box.plan(preset + "--shared --zlib" + on_host(box, "linux", "aarch64"));
  CHECK(recent.text("source_dir") == box.path("llvm-15.0.6.src").string());
  for (const char* name :
       {"LLVM_LINK_LLVM_DYLIB", "LLVM_INSTALL_UTILS", "LLVM_ENABLE_RTTI", "LLVM_ENABLE_ZLIB"})
    CHECK(recent.variable(name) == "ON");
  CHECK(recent.variable("LLVM_INCLUDE_BENCHMARKS") + recent.variable("BUILD_SHARED_LIBS") ==
        "OFF(unset)");
  CHECK(recent.variable("LLVM_TARGETS_TO_BUILD") == "AArch64;AMDGPU");
  const TextMap targets{
      {"x86_64", "X86"}, {"armv7l", "ARM"}, {"ppc64le", "PowerPC"}, {"riscv64", "RISCV"}};
  for (const auto& [cpu, target] : targets)
    CHECK(box.plan(preset + on_host(box, "linux", cpu.c_str())).variable("LLVM_TARGETS_TO_BUILD") ==
          target + ";AMDGPU");
  const bool has_zlib =
      path_exists("/usr/include/zlib.h") || path_exists("/usr/local/include/zlib.h");
  CHECK(box.plan(preset).variable("LLVM_ENABLE_ZLIB") == (has_zlib ? "ON" : "(unset)"));
  box.env["EBROOTZLIB"] = "/modules/zlib";
  CHECK(box.plan(preset).variable("LLVM_ENABLE_ZLIB") == "ON");
  CHECK(box.refusal(preset + "--build-targets X86,AMDGUP") == Has{"did you mean 'AMDGPU'?"});
  CHECK(box.refusal(preset + "--dry-run" + on_host(box, "linux", "s390x")) ==
        Has{"--build-targets"});
  box.build(preset + "--build-targets amdgpu --prefix out");
  CHECK(box.exists("out/AMDGPU/CMakeLists.txt"));

  remove_tree(box.path("llvm-15.0.6.src"));
  box.project("LLVM NONE", version(13));
  const Plan old = box.plan(preset + "--shared --no-rtti --no-zlib");
  CHECK(old.variable("BUILD_SHARED_LIBS") == "ON");
  for (const char* name :
       {"LLVM_LINK_LLVM_DYLIB", "LLVM_INCLUDE_BENCHMARKS", "LLVM_ENABLE_RTTI", "LLVM_ENABLE_ZLIB"})
    CHECK(old.variable(name) == "(unset)");
  CHECK(box.plan(preset + "--project-version 14").variable("LLVM_INCLUDE_BENCHMARKS") == "OFF");
}

}  // namespace gpubuild::test
