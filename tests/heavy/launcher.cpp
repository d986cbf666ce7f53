#include "kernels.hpp"

namespace gpubuild::test {

TEST_CASE_FIXTURE(RealCompilers,
                  "a project with #line directives settles, and sees its header change") {
  NEEDS("ccache hipcc nvcc");
  std::string arguments;
  SUBCASE("nvcc, Ninja") {
    arguments = "-a sm_80 --ninja --cache off";
  }
  SUBCASE("nvcc, Make, cached") {
    arguments = "-a sm_80";
  }
  SUBCASE("hipcc, Ninja, cached") {
    arguments = "-a gfx906 --ninja";
  }
  SUBCASE("hipcc, Make") {
    arguments = "-a gfx906 --cache off";
  }
  const std::string folders = "target_include_directories(k PRIVATE include)";
  has_text(arguments, "gfx") ? quick_hip_project("", folders) : cuda_project("", folders);
  for (const char* name : {"k.cu", "k.cpp"}) write(name, k_kernel + "#include \"gen/body.h\"\n");
  const std::string directives = "#line 1 \"gen/body.h\"\n#line 1 \"grammar.y\"\n";
  write("include/gen/body.h", directives + "int before;");

  build(arguments);
  CHECK(build(arguments).out != Has{"Building"});
  write("include/gen/body.h", directives + "int after_the_edit;");
  build(arguments);
  CHECK(has_text(read("build/release/libk.a"), "after_the_edit"));
}

TEST_CASE_FIXTURE(RealCompilers, "idle cores change neither a whole compile's code nor its key") {
  NEEDS("ccache nvcc");
  cuda_project();
  const auto device_code = [&](const std::string& arguments) {
    build("-a sm_80,sm_86,sm_90 --ninja --fresh --no-per-gpu " + arguments);
    REQUIRE(shell("objcopy -O binary -j .nv_fatbin build/release/CMakeFiles/k.dir/k.cu.o code")
                .status == 0);
    return digest(read("code"));
  };
  const std::string in_parallel = device_code("-j2");
  CHECK(build("report --json").out == Has{"\"threads\":2"});
  CHECK(device_code("-j1 --cache off") == in_parallel);
  CHECK(build("-a sm_80,sm_86,sm_90 --ninja --fresh --no-per-gpu -j1").out == Has{"cache: 1 hit"});
  // The hit is not what the file costs.
  CHECK(read("../home/.cache/gpubuild/history/k-cuda-release.tsv") ==
        Has{"\t3\tCMakeFiles/k.dir/k.cu.o"});
}

TEST_CASE_FIXTURE(RealCompilers,
                  "real template-heavy compiles are held within a budget that two of them break") {
  NEEDS("hipcc /usr/include/rocprim");
  for (const char* name : {"k.cpp", "other.cpp"}) {
    write(name, R"(#include <rocprim/rocprim.hpp>
static void sort(void* storage, size_t size, int* in, int* out) { (void)rocprim::radix_sort_keys(storage, size, in, out, 9); }
static auto* volatile keep = sort;)");
  }
  quick_hip_project("set(CMAKE_CXX_STANDARD 14)");
  const std::string arguments = "-a gfx906 --ninja --cache off -j2 --json ";
  const int64_t one = Json::parse(build(arguments).out)["peak_memory_bytes"];

  remove_tree(root / "home/.cache/gpubuild/history");
  remove_tree(path("build/release/CMakeFiles/k.dir/k.cpp.o"));
  quick_hip_project("set(CMAKE_CXX_STANDARD 14)", "target_sources(k PRIVATE other.cpp)");
  const int64_t budget = one * 3 / 2;
  const Result result = build(arguments + format("--memory {}B", budget));
  // How often depends on how far a compile has grown when it is stopped.
  CHECK(result.err == Has{"had to restart for lack of memory"});
  CHECK(Json::parse(result.out)["peak_memory_bytes"] <= budget);

  // With room for both, they run side by side as under a plain -j2.
  CHECK(Json::parse(build(arguments + "--fresh --memory 64G").out)["peak_memory_bytes"] > budget);
}

}  // namespace gpubuild::test
