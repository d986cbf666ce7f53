#include "sandbox.hpp"

namespace gpubuild::test {

TEST_CASE_FIXTURE(Sandbox,
                  "a GoogleTest client is sharded over the GPUs, and a crash names its case") {
  NEEDS("/usr/include/gtest/gtest.h /usr/bin/python3");
  tool("nvidia-smi", "echo 8.0; echo 8.0; echo 8.0");
  write("client.cpp", R"(#include <fstream>
#include <unistd.h>
#include <gtest/gtest.h>
struct Many : testing::TestWithParam<int> {};
TEST_P(Many, Runs) { std::ofstream(getenv("SEEN"), std::ios::app) << getenv("CUDA_VISIBLE_DEVICES"); }
INSTANTIATE_TEST_SUITE_P(quick, Many, testing::Range(0, 9));
TEST(Bad, Fails) { FAIL() << "<why> \xff"; }
TEST(Bad, Crashes) { abort(); }
TEST(Stuck, Hangs) { pause(); })");
  project("p CXX", R"(find_package(GTest REQUIRED)
add_executable(client client.cpp)
target_link_libraries(client GTest::gtest_main))");
  write("gpubuild.toml", "format = 1\n[build]\ntests = ['client --gtest_filter=quick*']");
  env["SEEN"] = (root / "seen").string();
  const auto cases = [&](const char* path) {
    return run({"/usr/bin/python3", "-c",
                "import sys, xml.etree.ElementTree as tree; print(*sorted(case.get('name') for "
                "case "
                "in tree.parse('build/release/test-results.xml').findall(sys.argv[1])), sep='|')",
                path})
        .out;
  };

  build("--ninja --test --tests-per-gpu 1");
  std::string seen = read("../seen");
  std::sort(seen.begin(), seen.end());
  CHECK(seen == "000111222");
  CHECK(split(cases(".//testcase"), "|").size() == 10);

  const std::string error = refusal("test -- '--gtest_filter=Bad.*'", 1);
  CHECK(error == Has{"Bad.Crashes crashed or timed out"});
  CHECK(error == Has{"Bad.Fails failed"});
  CHECK(cases(".//testcase[failure]") == Has{"Bad.Crashes|Bad.Fails|client"});

  for (const char* sharing : {"1", "0"}) {
    CHECK(refusal(format("test --tests-per-gpu {} -- '--gtest_filter=None.*'", sharing), 1) ==
          Has{"ran no case"});
    CHECK(refusal(format("test --tests-per-gpu {} --test-timeout 1 -- '--gtest_filter=Stuck.*'",
                         sharing),
                  1) == Has{"Stuck.Hangs crashed or timed out"});
    CHECK(cases(".//testcase[failure]") == Has{"Stuck.Hangs|client"});
  }
}

}  // namespace gpubuild::test
