#include "gpubuild/driver/report/cause.hpp"
#include "kernels.hpp"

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

}  // namespace gpubuild::test
