#include "gpubuild/driver/build_output.hpp"
#include "gpubuild/driver/report/cause.hpp"
#include "sandbox.hpp"

namespace gpubuild::test {
namespace {

Words first_error(std::string_view output) {
  return report::find_cause(output).lines;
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

TEST_CASE("the cause is found wherever the build tool puts it") {
  const std::pair<const char*, Words> rows[] = {
      // A nested build.
      {"[7/9] Building x\nFAILED: stamp\nninja\n[1/2] a\n[2/2] b\nFAILED: b.o\ncc -DX=': error: '\n"
       "b.c:1:1: error: inner\nninja: build stopped",
       {"b.c:1:1: error: inner"}},
      // A command with the terminal, during which another ended.
      {"[1/9] Downloading\nCMake Error at a:1 (file):\n  no\n[2/9] b\nnote\n[3/9] c\nFAILED: "
       "stamp\n"
       "cmake\nninja: build stopped",
       {"CMake Error at a:1 (file):", "  no"}},
      {"[1/2] a\nunrelated\n[2/2] b\nFAILED: b\nfalse\nninja: build stopped", {"FAILED: b"}},
      {"[ 50%] b\nmake[2]: *** [b] Error 1\nlater\nmake: *** [all] Error 2",
       {"make[2]: *** [b] Error 1"}},
      {"make[2]: *** No rule to make target 'a'\nmake: *** [all] Error 2",
       {"make[2]: *** No rule to make target 'a'"}},
      {"ld: odd\ncollect2: error: ld returned 1 exit status",
       {"ld: odd", "collect2: error: ld returned 1 exit status"}},
      {"fatal: no tags\n-- a\n-- b\nCMake Error at a:1 (message):\n  no",
       {"CMake Error at a:1 (message):", "  no"}},
      {"CMake Error at a:1 (message):\n  Each download failed!\n\n    error: downloading 'u'\n"
       "      log:\n      long\nFAILED: stamp\ncmake\nninja: build stopped\nCMake Error at b:1",
       {"CMake Error at a:1 (message):", "  Each download failed!", "    error: downloading 'u'"}},
  };
  for (const auto& [output, expected] : rows) CHECK(first_error(output) == expected);
}

TEST_CASE("a step's cause survives any amount of output before it") {
  std::string output;
  for (int left = 40000; left > 0; --left) report::keep_for_causes(output, std::string(1000, 'x'));
  report::keep_for_causes(output, "\x1b[1ma.c:1:1: error: late\x1b[0m");
  CHECK(report::find_cause(output).lines == Words{"a.c:1:1: error: late"});
}

TEST_CASE("only a well-known error has a fix") {
  const std::pair<const char*, const char*> rows[] = {
      {"floatn.h(86): error: identifier \"_Float32\" is undefined", "glibc"},
      {"/usr/include/c++/15/type_traits(554): error: identifier \"__is_pointer\" is undefined",
       "host compiler"},
      {"ld: failed to convert GOTPCREL relocation\ncollect2: error: ld returned 1", "2 GB"},
      {"clang: error: cannot find ROCm device library; provide its path", "ROCM_PATH"},
      {"CMake Error at a:1 (message):\n  Each download\n  failed!", "network"},
  };
  for (const auto& [output, fix] : rows) CHECK(report::find_cause(output).fix == Has{fix});
  CHECK(report::find_cause("a.c:1:1: fatal error: 'mine.h' file not found").fix.empty());
  CHECK(report::find_cause("-- Could NOT find X\nCMake Error at a:1 (if):\n  no").fix.empty());
}

TEST_CASE("what the build tool says of cancelled jobs is left out") {
  const auto shown = [](const Words& printed) {
    Words lines;
    driver::BuildOutput output([&](std::string_view line) { lines.emplace_back(line); },
                               [](const std::string& file) { return file.ends_with("a b.o"); });
    for (const std::string& line : printed) output.take(line);
    output.flush();
    return lines;
  };
  const std::string cancelled = "gpubuild: not started, after an error";
  CHECK(shown({"[1/4] A", "FAILED: [code=1] a b.o ", "cc a", "[2/4] B", "FAILED: b.o ", "cc b",
               cancelled, "[3/4] C", "FAILED: c.o ", "cc c", "c.c:1: error: x", "[4/4] D"}) ==
        Words{"[1/4] A", "FAILED: [code=1] a b.o ", "cc a", "[3/4] C", "FAILED: c.o ", "cc c",
              "c.c:1: error: x", "[4/4] D"});
  const std::string failed = "make[2]: *** [a.dir/build.make:7: a.dir/a b.o] Fehler 1";
  const std::string above = "make[1]: *** [Makefile2:8: a.dir/all] Fehler 2";
  CHECK(shown({failed, cancelled, "make[2]: *** [a.dir/build.make:9: a.dir/c.o] Fehler 75",
               "make[2]: *** Es wird gewartet....", cancelled,
               "make[2]: *** [b.dir/build.make:9: b.dir/d.o] Fehler 75", above,
               "make[1]: *** [Makefile2:9: b.dir/all] Fehler 2"}) == Words{failed, above});
}

}  // namespace gpubuild::test
