#include "gpubuild/report/tool_output.hpp"

#include "sandbox.hpp"

namespace gpubuild::test {
namespace {

Words first_error(std::string_view output) {
  report::FirstError finder;
  for (const std::string_view line : lines(output)) finder.output(line);
  return finder.lines();
}

}  // namespace

TEST_CASE("diagnostics are recognised with their position") {
  const std::pair<const char*, const char*> rows[] = {
      {"a.cpp:3:7: error: no", "error a.cpp 3 7"},
      {"C:/x y/a.cu(12): error: no", "error C:/x y/a.cu 12 0"},
      {"a.cu(4): warning #177-D: unused: error: x", "warning a.cu 4 0"},
      {"CMake Error at sub/CMakeLists.txt:9 (message):", "error sub/CMakeLists.txt 9 0"},
      {"nvcc fatal   : Unsupported gpu architecture", "error  0 0"},
      {"m.c:(.text+0x5): undefined reference to `f'", "error  0 0"},
  };
  for (const auto& [line, expected] : rows) {
    const auto found = report::parse_diagnostic(line).value();
    CHECK(format("{} {} {} {}", found.is_error ? "error" : "warning", found.file, found.line,
                 found.column) == expected);
  }
  CHECK_FALSE(report::parse_diagnostic("    3 | puts(\"x: error: y\");"));
  CHECK_FALSE(report::parse_diagnostic("-- Performing Test HAVE_WERROR - Failed"));
}

TEST_CASE("the first real error is picked from the noise") {
  CHECK(first_error(R"([1/4] Generating
tool: error: retrying, and it worked
[2/4] Building CXX object a.o
FAILED: a.o
c++ -DX=": error: " -c a.cpp
a.cpp:1:1: warning: hmm
a.cpp:2:1: error: the cause
    2 | oops
a.cpp:3:1: error: a consequence
FAILED: b.o
c++ -c b.cpp
b.cpp:1:1: error: another
ninja: build stopped: subcommand failed.)") ==
        Words{"a.cpp:2:1: error: the cause", "    2 | oops"});

  CHECK(first_error("FAILED: t\ncd x && gen\nout of cheese\n[3/4] Building\nunrelated\nninja: "
                    "build stopped") == Words{"FAILED: t", "out of cheese"});
  CHECK(first_error("out of cheese\nmake[2]: *** [x] Error 1\nmake: *** [all] Error 2") ==
        Words{"out of cheese"});
}

}  // namespace gpubuild::test
