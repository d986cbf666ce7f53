// The example under Make. heavy/manual builds it under Ninja.
#include "versions.hpp"

namespace gpubuild::test {
namespace {

struct Example : Sandbox {
  Example() : Sandbox("rocm work") {
    use_real_tools();
    copy_example();
  }

  // Found without gpubuild's own reader.
  std::string hip_targets() const {
    return shell("grep -aoE 'amdhsa--gfx[0-9a-z:+-]+' build/release/libtinyblas.so | cut -c9- | "
                 "sort -u")
        .out;
  }
};

}  // namespace

TEST_CASE_FIXTURE(Example, "the example builds with hipcc for the GPU that is present") {
  NEEDS("hipcc");
  tool_printing("rocminfo", "rocminfo/mi250.txt");
  CHECK(build("-a auto -c").all() != Has{"Traceback"});
  CHECK(exists("build/release/clients/staging/tinyblas-test"));
  CHECK(hip_targets() == "gfx90a:xnack-\n");
  CHECK(build("verify").out == Has{"holds gfx90a:xnack-"});
  CHECK(build("-a auto -c").out != Has{"Building"});

  // hip-config's cache would keep the old target.
  const bool is_current = build("detect").out == Has{"gfx942"};
  build(is_current ? "-a gfx942,gfx1100" : "-a gfx1030");
  CHECK(hip_targets() == (is_current ? "gfx1100\ngfx942\n" : "gfx1030\n"));
}

TEST_CASE_FIXTURE(Example, "the example builds with nvcc for the GPU that is present") {
  NEEDS("nvcc");
  tool_printing("nvidia-smi", "nvidia-smi/single.txt");
  build("-a auto -c");
  CHECK(build("verify").out == Has{"holds sm_90\n"});
  const std::string client = stamp("build/release/clients/CMakeFiles/tinyblas-test.dir/test.cpp.o");

  build("-a 8.0+PTX -c");
  CHECK(build("verify").out == Has{"holds compute_80 sm_80\n"});
  CHECK(stamp("build/release/clients/CMakeFiles/tinyblas-test.dir/test.cpp.o") == client);
}

TEST_CASE_FIXTURE(Example, "a GPU compiler is identified once, with the result of a first run") {
  for (const auto& [compiler, target] : {std::pair{"hipcc", "gfx90a"}, {"nvcc", "sm_80"}}) {
    if (!available(compiler)) continue;
    const std::string flags = format("-a {} -c --ninja --configure-only", target);
    const auto configuration = [&] {
      return read("build/release/CMakeCache.txt") + shell("ninja -C build/release -t commands").out;
    };
    CHECK(build(flags + " --fresh").out == Has{"compiler identification"});
    const std::string first = configuration();
    write("CMakeLists.txt", read("CMakeLists.txt") + "set(EDITED 1)\n");
    const std::string output = build(flags).out;
    if (can_keep_identification(*this)) CHECK(output != Has{"compiler identification"});
    CHECK(configuration() == first);
  }
}

}  // namespace gpubuild::test
