#include "gpubuild/driver/report/cause.hpp"
#include "gpubuild/model/cmake/cache.hpp"
#include "kernels.hpp"
#include "versions.hpp"

namespace gpubuild::test {
namespace {

struct Failing : RealCompilers {
  std::string summary(const std::string& arguments) const {
    const std::string errors = refusal(arguments, k_exit_failed);
    return std::string(split_once(errors, "gpubuild: error: the ").second);
  }
};

}  // namespace

TEST_CASE_FIXTURE(Failing, "nvcc's error is taken out of CMake's report on it") {
  NEEDS("nvcc");
  cuda_project();
  write("libc/bits/mathcalls.h", R"(#include_next <bits/mathcalls.h>
#ifdef __cplusplus
extern double rsqrt(double) noexcept(true);
#endif
)");
  env["CXX"] = tool("new-libc", format("exec g++ -isystem '{}' \"$@\"", path("libc"))).string();
  const std::string clash = summary("-a sm_80 --ninja");
  CHECK(clash == Has{"error: exception specification is incompatible with that of previous"});
  CHECK(clash == Has{"hint: the C library"});
  CHECK(clash != Has{"#$"});

  env["CXX"] = tool("new-gcc", "exec g++ -U__GNUC__ -D__GNUC__=99 \"$@\"").string();
  const report::Cause too_new = report::find_cause(shell("CUDAHOSTCXX=$CXX cmake -B b").all());
  CHECK(join(too_new.lines, "\n") == Has{"error: #error -- unsupported GNU version"});
  CHECK(too_new.fix == Has{"does not support the host compiler"});
}

TEST_CASE_FIXTURE(Failing, "clang without GCC's C++ headers and library") {
  NEEDS("clang++-19");
  env["CXX"] = "clang++-19";
  write("m.cpp", "#include <cmath>\n");
  project("p CXX", "add_library(m m.cpp)\ntarget_compile_options(m PRIVATE -nostdinc++)");
  CHECK(summary("") == Has{"hint: clang takes the C++ headers"});

  env["CXXFLAGS"] = "--gcc-toolchain=" + dir.string();
  for (const char* generator : {"--ninja", ""}) {
    const std::string text = summary(generator);
    CHECK(text == Has{"is not able to compile a simple test program"});
    CHECK(text == Has{"cannot find -lstdc++"});
    CHECK(text == Has{"hint: clang takes the C++ headers"});
  }
}

TEST_CASE_FIXTURE(Failing, "a library past 2 GB, with each linker") {
  write("big.s", ".bss\n.zero 0x90000000\n.section .note.GNU-stack,\"\",@progbits\n");
  write("far.c", "static int x;\nint f(void) { return x++; }\n");
  for (const std::string linker : {"bfd", "gold", "lld"}) {
    NEEDS("ld." + linker);
    project("p C ASM",
            format("add_link_options(-fuse-ld={})\nadd_library(p SHARED big.s far.c)", linker));
    const std::string text = summary(linker == "gold" ? "" : "--ninja");
    CHECK(text == Has{"relocation"});
    CHECK(text == Has{"hint: the file has grown past 2 GB"});
  }
}

TEST_CASE_FIXTURE(Failing, "a rejected flag is named, and not the threads that it hides") {
  NEEDS(k_other_cmakes);
  project("p C", "string(APPEND CMAKE_C_FLAGS \" ${FLAG}\")\nfind_package(Threads REQUIRED)");
  for (const std::string& cmake : split(k_other_cmakes)) {
    for (const char* name : {"cmake", "ctest", "cpack"}) remove_tree(root / "bin" / name);
    use_cmake(*this, cmake);
    const std::string text = summary("--ninja --fresh -D FLAG=-fquick-lanes");
    CHECK(text == Has{"-fquick-lanes"});
    CHECK(text != Has{"hint"});
    CHECK(summary("--ninja -D FLAG=-fno-gpu-rdc") == Has{"hint: that is an option of clang's"});
  }
}

TEST_CASE_FIXTURE(Failing, "each hint for CUDA's errors works when it is followed") {
  NEEDS("nvcc");
  std::string hint;
  SUBCASE("an instruction for Hopper") {
    cuda_project();
    write("k.cu", R"(__global__ void k() { asm volatile("wgmma.fence.sync.aligned;"); })");
    hint = "-a sm_90a";
  }
  SUBCASE("a call into another file") {
    cuda_project();
    write("k.cu", "extern __device__ void other();\n__global__ void k() { other(); }");
    hint = "-D CMAKE_CUDA_SEPARABLE_COMPILATION=ON";
  }
  SUBCASE("no device link") {
    write("m.cpp", "void launch(float*);\nint main() { launch(nullptr); }");
    write("gpu/CMakeLists.txt", R"(enable_language(CUDA)
find_package(CUDAToolkit REQUIRED)
add_library(k STATIC ../k.cu)
set_target_properties(k PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
target_link_libraries(k PRIVATE CUDA::cudart))");
    project("p CXX", "add_subdirectory(gpu)\nadd_executable(m m.cpp)\ntarget_link_libraries(m k)");
    hint = "-D CMAKE_CUDA_RESOLVE_DEVICE_SYMBOLS=ON";
  }
  CHECK(summary("--ninja -a sm_90") == Has{hint});
  build("--ninja -a sm_90 " + hint);
}

TEST_CASE_FIXTURE(Failing, "an instruction for Blackwell alone") {
  NEEDS("nvcc");
  cuda_project();
  write("k.cu", R"(__global__ void k() { asm volatile("tcgen05.fence::before_thread_sync;"); })");
  CHECK(summary("--ninja -a sm_100") == Has{"-a sm_100a"});
  write("k.cu", R"(__global__ void k() { asm volatile("{ .reg .b32 r; .reg .f32 f;"
  "mma.sync.aligned.m16n8k64.row.col.kind::mxf4.block_scale.f32.e2m1.e2m1.f32.ue8m0"
  " {f, f, f, f}, {r, r, r, r}, {r, r}, {f, f, f, f}, r, {0, 0}, r, {0, 0}; }"); })");
  CHECK(summary("--ninja -a sm_120") == Has{"add the suffix a"});
  build("--ninja -a sm_120a");
}

TEST_CASE_FIXTURE(Failing, "a library that the CUDA toolkit lacks") {
  NEEDS("nvcc");
  write("m.c", "int main(void) {}");
  project("p C", R"(find_package(CUDAToolkit REQUIRED)
add_executable(m m.c)
target_link_libraries(m CUDA::nvgraph))");
  CHECK(summary("--ninja -a sm_80") == Has{"hint: CMake did not find that library in this CUDA"});
}

TEST_CASE_FIXTURE(Failing, "FindHIP's commands, where the project looks for it in one place") {
  NEEDS("hipcc");
  project("p CXX", R"(list(APPEND CMAKE_MODULE_PATH /opt/absent/lib/cmake/hip)
find_package(HIP REQUIRED)
set_source_files_properties(k.cpp PROPERTIES HIP_SOURCE_PROPERTY_FORMAT 1)
hip_add_library(k k.cpp))");
  CHECK(summary("--ninja -a gfx90a") == Has{"-D CMAKE_MODULE_PATH=FOLDER"});
  const Path folder = lookup(cmake::read_cache(path("build/release")), "HIP_DIR");
  build(format("--ninja -a gfx90a -D CMAKE_MODULE_PATH={}", folder));
}

TEST_CASE_FIXTURE(Failing, "clang without ROCm's device libraries") {
  NEEDS("clang++-19");
  env["CXX"] = "clang++-19";
  project("p CXX", R"(add_library(k k.cpp)
target_compile_options(k PRIVATE -xhip --offload-arch=gfx90a --rocm-device-lib-path=/absent))");
  CHECK(summary("--ninja --backend cpu") == Has{"hint: install the ROCm device libraries"});
}

TEST_CASE_FIXTURE(Failing, "a link that finds only the driver's stub") {
  write("stub.c", "int stubbed(void) { return 34; }");
  write("k.c", "int stubbed(void);\nint k(void) { return stubbed(); }");
  write("m.c", "int k(void);\nint main(void) { return k(); }");
  REQUIRE(shell("cc -shared -fPIC stub.c -Wl,-soname,libcuda.so.1 -o ../libcuda.so").status == 0);
  project("p C",
          format("add_library(k SHARED k.c)\ntarget_link_libraries(k PRIVATE {}/libcuda.so)\n"
                 "add_executable(m m.c)\ntarget_link_libraries(m k)",
                 root));
  const std::string hint = "-D CMAKE_EXE_LINKER_FLAGS=-Wl,--allow-shlib-undefined";
  CHECK(summary("--ninja --backend cpu") == Has{hint});
  build("--ninja --backend cpu " + hint);
}

TEST_CASE_FIXTURE(Failing, "two targets with one file") {
  write("a.c", "int a;");
  project("p C",
          "add_library(a a.c)\nadd_library(b a.c)\nset_property(TARGET b PROPERTY OUTPUT_NAME a)");
  CHECK(summary("--ninja") == Has{"build with --no-ninja"});
  build("--no-ninja -j1");
}

TEST_CASE_FIXTURE(Failing, "a generator that is killed") {
  tool("generate", "kill -KILL $$");
  project("p C", "add_custom_command(OUTPUT g.c COMMAND generate)\nadd_library(g g.c)");
  for (const char* generator : {"--ninja", ""}) CHECK(summary(generator) == Has{"out of memory"});
}

TEST_CASE_FIXTURE(Failing, "what a project cannot find or fetch") {
  NEEDS("pkg-config");
  const TextMap hints{
      {"find_package(Absent REQUIRED)", "install that package"},
      {"find_package(PkgConfig)\npkg_check_modules(A REQUIRED absent)", "install that package"},
      {"find_package(PkgConfig)\npkg_search_module(A REQUIRED absent)", "install that package"},
      {"file(MAKE_DIRECTORY ${CMAKE_SOURCE_DIR}/empty)\nadd_subdirectory(empty)",
       "if that folder is a git submodule"},
      {"include(FetchContent)\nFetchContent_Declare(a GIT_REPOSITORY "
       "/absent)\nFetchContent_MakeAvailable(a)",
       "the project downloads this"}};
  for (const auto& [body, hint] : hints) {
    project("p NONE", body);
    CHECK(summary("--ninja") == Has{"hint: " + hint});
  }
  CHECK(summary("--ninja -D CMAKE_TOOLCHAIN_FILE=/absent.cmake") == Has{"hint: check the path"});
}

TEST_CASE_FIXTURE(Failing, "Python's errors in a custom command") {
  NEEDS("python3");
  write("deep.py", "def f(n):\n  if n: g(n)\n  import absent\ndef g(n): f(n - 1)\nf(20)\n");
  project("p NONE", "add_custom_target(t ALL COMMAND python3 ${CMAKE_SOURCE_DIR}/deep.py)");
  for (const char* generator : {"--ninja", ""}) {
    const std::string text = summary(generator);
    CHECK(text == Has{"deep.py\", line 3"});
    CHECK(text == Has{"No module named 'absent'"});
    CHECK(text == Has{"hint: install that module"});
  }
}

TEST_CASE_FIXTURE(Failing, "what pip and venv lack") {
  NEEDS("python3");
  const auto running = [&](const std::string& command) {
    project("p NONE", format("add_custom_target(t ALL COMMAND {})", command));
    return summary("--ninja");
  };
  REQUIRE(shell("python3 -m venv ../venv").status == 0);
  CHECK(running(format("{}/venv/bin/python -m pip install --no-index absent", root)) ==
        Has{"hint: pip found no such package"});

  // Debian's Python, without the package that has ensurepip.
  const Path python = real_path("/usr/bin/python3");
  const Path library = "/usr/lib" / python.filename();
  if (!has_text(read_file(library / "venv/__init__.py").value_or(""), "python3-venv")) return;
  make_folder(root / "bare/bin");
  make_folder(root / "bare/lib" / python.filename());
  std::filesystem::copy_file(python, root / "bare/bin/python3");
  for (const Path& part : list_folder(library)) {
    if (part.filename() != "ensurepip")
      std::filesystem::create_symlink(part,
                                      root / "bare/lib" / python.filename() / part.filename());
  }
  CHECK(running(format("{}/bare/bin/python3 -m venv v", root)) ==
        Has{"hint: install Python's venv"});
}

}  // namespace gpubuild::test
