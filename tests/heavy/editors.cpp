#include "kernels.hpp"

namespace gpubuild::test {

TEST_CASE_FIXTURE(RealCompilers, "clangd understands host files, and HIP files of every style") {
  NEEDS("hipcc clangd-19");
  Words files;
  SUBCASE("the example") {
    copy_example();
    files = {"clients/test.cpp", "src/gemm.cpp"};
  }
  SUBCASE("the language") {
    project("k HIP", "add_library(k k.hip)");
    files = {"k.hip"};
  }
  SUBCASE("hipcc, with no flag") {
    project("k CXX", "add_library(k k.cpp)");
    env["CXX"] = "hipcc";
    files = {"k.cpp"};
  }
  build("-a gfx90a -c --configure-only");
  for (const std::string& file : files) {
    const Result result = run({"clangd-19", "--check=" + file, "--check-lines=1"});
    CHECK(result.err == Has{"Compile command from CDB"});
    CHECK_MESSAGE(result.status == 0, result.err);
  }
}

}  // namespace gpubuild::test
