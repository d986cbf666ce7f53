#include "stand_ins.hpp"

namespace gpubuild::test {

TEST_CASE_FIXTURE(Sandbox, "init writes a preset that works, and overwrites nothing") {
  project("My NONE", R"(option(MY_FAST "Go \"fast\"" OFF)
option(MY_DOCS "Build {docs}" ON)
option(MY_INSTALL "" OFF)
if(FALSE)
  enable_language(CUDA)
endif())");
  build("init");
  CHECK(read("gpubuild.toml") == Has{R"(backends = ["cuda", "cpu"])"});
  const Plan flagged = plan("--fast --no-docs --my-install");
  CHECK(flagged.variable("MY_FAST") + flagged.variable("MY_DOCS") +
            flagged.variable("MY_INSTALL") ==
        "ONOFFON");
  CHECK(plan().variable("MY_DOCS") == "(unset)");
  write("gpubuild.toml", "# mine");
  CHECK(refusal("init") == Has{"exists already"});
  CHECK(read("gpubuild.toml") == "# mine");
}

TEST_CASE_FIXTURE(Sandbox, "a configure preset can be the starting point") {
  project("p NONE");
  write(
      "base.json",
      R"({"version": 4, "configurePresets": [{"name": "base", "hidden": true, "generator": "Ninja",
    "binaryDir": "${sourceDir}/out/${presetName}", "environment": {"A": "x", "B": "$env{A}y"},
    "cacheVariables": {"ONE": "base", "TWO": true, "GONE": "1", "CMAKE_BUILD_TYPE": "Debug"}}]})");
  write("CMakePresets.json", R"({"version": 4, "include": ["base.json"], "configurePresets": [
    {"name": "dev", "inherits": "base", "cacheVariables": {"ONE": {"type": "STRING", "value": "{$env{B}}"}, "GONE": null}}]})");
  const Plan dev = plan("--cmake-preset dev");
  CHECK(dev.text("build_dir") == path("out/dev").string());
  CHECK(dev.argv("build")[0] == "ninja");
  CHECK(dev.variable("ONE") + dev.variable("TWO") + dev.variable("GONE") +
            dev.variable("CMAKE_BUILD_TYPE") ==
        "{xy}TRUE(unset)Debug");
  CHECK(dev.env("B") == "xy");
  CHECK(plan("--cmake-preset dev -k --build_dir b").text("build_dir") ==
        path("b/release-debug").string());
  CHECK(refusal("--cmake-preset dve") == Has{"did you mean 'dev'?"});
}

TEST_CASE_FIXTURE(Sandbox, "explain gives each origin, and why CMake would run") {
  project("p NONE");
  write("gpubuild.toml", "[cmake]\nUNREAD = 1");
  CHECK(build().err == Has{"does not read UNREAD; `cmake -LH"});
  CHECK(build("explain").out == Has{"CMake would not run"});
  const Json explained = Json::parse(build("explain --json -c").out);
  const auto origin = [&](const char* name) {
    return find_where(explained["variables"], [&](const Json& v) { return v["name"] == name; })
        ->at("origin")
        .get<std::string>();
  };
  CHECK(origin("UNREAD") == "gpubuild.toml:2");
  CHECK(origin("BUILD_TESTING") == Has{", from -c"});
  CHECK(explained["configure"]["reason"] == "BUILD_TESTING changed");
}

TEST_CASE_FIXTURE(Sandbox, "presets lists, checks and shows") {
  const Words listed = split(build("presets").out, "\n");
  CHECK(listed.size() == 20);
  for (const std::string& line : listed)
    CHECK(build("presets " + split(line)[0]).out == Has{"is valid"});
  write("mine.toml", "[[steps]]\nname = 'x'\nrun = 'a b'");
  CHECK(refusal("presets mine.toml") == Has{"mine.toml:1: 'run' must be a list"});
}

TEST_CASE_FIXTURE(Sandbox, "of several ROCm installations, one that knows the GPU is taken") {
  project("p HIP");
  const Path old = fake_rocm(*this, "old");
  const Path current = fake_rocm(*this, "current", "gfx90a gfx942", "90a 942");
  env["PATH"] += format(":{}/bin:{}/bin", old, current);
  CHECK(plan("-a gfx90a").variable("GPUBUILD_ROCM_ROOT") == old.string());
  CHECK(plan("-a gfx942").variable("GPUBUILD_ROCM_ROOT") == current.string());
  env["ROCM_PATH"] = old.string();
  CHECK(refusal("-a gfx942", k_exit_host) == Has{"cannot build gfx942"});
}

TEST_CASE_FIXTURE(Sandbox, "of several CUDA toolkits, one that knows the GPU is taken") {
  project("p CUDA");
  const Path old = fake_cuda(*this, "old", "11.5", "sm_70 sm_80");
  const Path current = fake_cuda(*this, "current");
  env["PATH"] += format(":{}/bin:{}/bin", old, current);
  CHECK(plan("-a sm_80").variable("GPUBUILD_CUDA_COMPILER") == (old / "bin/nvcc").string());
  CHECK(plan("-a sm_90").variable("GPUBUILD_CUDA_COMPILER") == (current / "bin/nvcc").string());
  env["CUDA_PATH"] = old.string();
  CHECK(refusal("-a sm_90", k_exit_host) == Has{"cannot build sm_90"});
}

TEST_CASE_FIXTURE(Sandbox,
                  "beside the HIP language, C++ is the host's unless it links hip::device") {
  env["ROCM_PATH"] = fake_rocm(*this, "rocm").string();
  project("p CXX HIP", "find_package(hip REQUIRED)\nlink_libraries(hip::host)");
  CHECK(plan("-a gfx90a").variable("GPUBUILD_CXX_COMPILER") == "(unset)");
  project("p CXX HIP", "find_package(hip REQUIRED)\nlink_libraries(hip::device)");
  CHECK(plan("-a gfx90a").variable("GPUBUILD_CXX_COMPILER") == Has{"hipcc"});
}

TEST_CASE_FIXTURE(Sandbox, "a word size is no list of GPUs, and OpenMP's target is one") {
  fake_cuda(*this, "sysroot/usr/local/cuda");
  project("p C", R"(set(TARGET_ARCH 64 CACHE STRING "The word size: 32 or 64")
add_custom_target(docs COMMAND true)
add_library(k k.c)
target_compile_options(k PRIVATE ${FLAGS}))");
  write("k.c", "");
  build("-a sm_80");
  CHECK(read("build/release/CMakeCache.txt") == Has{"TARGET_ARCH:STRING=64"});
  CHECK(refusal("-a sm_80 -D FLAGS=-foffload-options=nvptx-none=-march=sm_75", k_exit_failed) ==
        Has{"k.c would be compiled for sm_75, not for sm_80"});
}

TEST_CASE_FIXTURE(Sandbox, "generators are tried in turn") {
  project("p NONE");
  write("gpubuild.toml", "[build]\ngenerators = [\"-G 'No Such'\", '-G Ninja']");
  CHECK(build().err == Has{"trying the preset's next choice"});
  CHECK(exists("build/release/build.ninja"));
}

TEST_CASE_FIXTURE(Sandbox, "only a real build runs what a project's preset names") {
  project("hipSYCL NONE");
  for (const char* name : {"./mine", "llvm/bin/llvm-config"})
    tool(name, format("touch {}/ran; echo 1.0", root));
  write("gpubuild.toml", format(R"([defaults]
llvm_prefix = "llvm"
[cmake]
CMAKE_CXX_COMPILER = "{0}/mine"
ANSWER = "{{version_of('{0}/mine')}}"
[[steps]]
name = "own"
run = ["./mine"])",
                                dir));
  for (const char* arguments :
       {"--dry-run", "explain", "doctor", "matrix", "presets gpubuild.toml", "detect"})
    gpubuild(arguments);
  CHECK_FALSE(exists("../ran"));
  gpubuild("");
  CHECK(exists("../ran"));
}

TEST_CASE_FIXTURE(Sandbox,
                  "init ties the project's switches to the backend and to -c, and stays short") {
  project("ml NONE", R"(foreach(name CUDA HIP BUILD_TESTS CUDA_GRAPHS)
  option(ML_${name} "" OFF)
endforeach()
set(ML_CUDA_ARCHS "7.5 8.0 9.0" CACHE STRING ""))");
  std::string options;
  for (int number = 0; number < 50; ++number)
    options += format("option(ML_EXTRA{} \"\" OFF)\n", number);
  write("CMakeLists.txt", read("CMakeLists.txt") + options);
  build("init");
  CHECK(lines(read("gpubuild.toml")).size() < 30);
  const Plan cuda = plan("-a sm_86,sm_89 -c");
  CHECK(cuda.variable("ML_CUDA") + cuda.variable("ML_BUILD_TESTS") + cuda.variable("ML_HIP") +
            cuda.variable("ML_CUDA_GRAPHS") ==
        "ONON(unset)(unset)");
  CHECK(cuda.variable("ML_CUDA_ARCHS") == "8.6 8.9");
  CHECK(plan("-a gfx90a").variable("ML_HIP") == "ON");
  CHECK_FALSE(exists("build"));
}

TEST_CASE_FIXTURE(Sandbox, "init sets no option that only sounds like the GPU's") {
  project("p NONE", R"(set(P_MODE fast CACHE STRING "How the GPU or the CPU rounds")
option(P_USE_AMD "Use the approximate minimum degree ordering" OFF))");
  build("init");
  for (const char* gpu : {"sm_86", "gfx90a"}) {
    const Plan result = plan(format("-a {}", gpu));
    CHECK(result.variable("P_MODE") + result.variable("P_USE_AMD") == "(unset)(unset)");
  }
}

TEST_CASE_FIXTURE(Sandbox, "-c turns on the project's own switch for its tests, and only then") {
  project("lib NONE", R"(option(LIB_BUILD_TESTS "" OFF)
if(LIB_BUILD_TESTS)
  enable_testing()
  add_test(NAME one COMMAND true)
endif())");
  const Result result = build("--ninja --test");
  CHECK(result.err ==
        "gpubuild: note: setting LIB_BUILD_TESTS=ON, the project's switch for its tests\n");
  CHECK(result.out == Has{"100% tests passed"});
  CHECK(plan().variable("LIB_BUILD_TESTS") == "(unset)");
  CHECK(build("--ninja -c --cmake-darg LIB_BUILD_TESTS=OFF").err ==
        Has{"the tests stay off, because --cmake-darg sets LIB_BUILD_TESTS=OFF"});
}

TEST_CASE_FIXTURE(Sandbox, "a built-in preset is said not to fit only when a flag did nothing") {
  project("rocblas NONE", "set(read ${BUILD_CLIENTS_TESTS})");
  write("toolchain-linux.cmake", "");
  env["ROCM_PATH"] = fake_rocm(*this, "rocm").string();
  CHECK(build("-c --target help").err == "");
  CHECK(build("-c --target help --run_header_testing").err ==
        Has{"does not read RUN_HEADER_TESTING (from --run_header_testing);"});
}

TEST_CASE_FIXTURE(Sandbox, "from a subfolder, the project around it is built") {
  project("rocblas NONE", "add_subdirectory(clients)");
  write("clients/CMakeLists.txt", "project(clients NONE)");
  write("library/src/CMakeLists.txt", "");
  write("sample/CMakeLists.txt", "project(sample NONE)");
  const Path top = dir;
  for (const char* folder : {"clients", "library", "library/src"}) {
    dir = top / folder;
    CHECK(plan().text("build_dir") == (top / "build/release").string());
  }
  dir = top / "clients";
  CHECK(plan("--src_path .").text("source_dir") == dir.string());
  dir = top / "sample";
  CHECK(plan().text("source_dir") == dir.string());
}

}  // namespace gpubuild::test
