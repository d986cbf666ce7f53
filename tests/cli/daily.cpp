#include "programs.hpp"

namespace gpubuild::test {
namespace {

struct TwoSources : Sandbox {
  TwoSources() {
    project("p C", "add_subdirectory(src)");
    write("src/CMakeLists.txt", R"(add_custom_command(OUTPUT made.h COMMAND touch made.h)
add_custom_target(header DEPENDS made.h)
add_library(p a.c b.c)
add_dependencies(p header)
target_include_directories(p PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
install(TARGETS p))");
    write("src/a.c", "int a;");
    write("src/b.c", "#include \"made.h\"\nint b;");
  }

  std::string objects() const {
    return std::string(trim(shell("cd build/debug/src/CMakeFiles/p.dir && ls *.o").out));
  }
  Result in_src(const std::string& arguments) const {
    Result result = shell("cd src; gpubuild " + arguments);
    REQUIRE_MESSAGE(result.status == 0, result.all());
    return result;
  }
};

}  // namespace

TEST_CASE("configure only, one file, the same again, and clean, from a subfolder") {
  for (const std::string& generator : k_generator_flags) {
    CAPTURE(generator);
    const TwoSources box;
    const std::string flags = generator + " -g --install --prefix ../out";
    box.in_src(flags + " --configure-only");
    CHECK(box.objects().empty());
    CHECK(box.read("build/compile_commands.json") == Has{"b.c"});

    box.in_src(flags + " --file b.c");
    CHECK(box.objects() == "b.c.o");
    CHECK_FALSE(box.exists("out"));

    CHECK(box.build("--again").err == Has{"from the last run: "});
    CHECK(box.exists("out/lib/libp.a"));

    CHECK(box.in_src("clean -g --dry-run").out == Has{"libp.a\n"});
    CHECK(box.objects() == "a.c.o\nb.c.o");
    CHECK(json_line(Json::parse(box.in_src("clean --again --json").out)["removed"]) ==
          Has{"src/made.h"});
    CHECK(box.objects().empty());
    CHECK(box.plan("--again").step("configure").contains("skip"));

    REQUIRE(box.shell("gpubuild --again --file src/a.c --dry-run | sh -e").status == 0);
    CHECK(box.objects() == "a.c.o");
  }
}

TEST_CASE_FIXTURE(TwoSources,
                  "under Ninja, --file builds no library that the source only waits for") {
  write("src/CMakeLists.txt", R"(add_custom_command(OUTPUT made.h COMMAND touch made.h)
add_library(waited waited.c made.h)
add_library(stepped stepped.c)
add_custom_command(TARGET stepped POST_BUILD COMMAND touch late.h)
add_custom_target(both)
add_dependencies(both waited stepped)
add_library(p a.c b.c)
add_dependencies(p both)
target_include_directories(p PRIVATE ${CMAKE_CURRENT_BINARY_DIR}))");
  for (const char* name : {"waited", "stepped"}) write(format("src/{}.c", name), "int x;");
  write("src/b.c", "#include \"made.h\"\n#include \"late.h\"\nint b;");
  CHECK(build("--ninja -g --file src/b.c").out != Has{"waited.c"});
  CHECK(objects() == "b.c.o");
  const std::string rest = build("--ninja -g").out;
  CHECK(rest == Has{"waited.c"});
  CHECK(rest != Has{"b.c.o"});
}

TEST_CASE("--file takes a generated source, or the file that it is generated from") {
  for (const std::string& generator : k_generator_flags) {
    CAPTURE(generator);
    const TwoSources box;
    box.write("src/CMakeLists.txt", R"(foreach(name a b)
  add_custom_command(OUTPUT ported/${name}.c DEPENDS ${name}.c
    COMMAND ${CMAKE_COMMAND} -E copy ${CMAKE_CURRENT_SOURCE_DIR}/${name}.c ported/${name}.c)
endforeach()
configure_file(a.c copied.c COPYONLY)
configure_file(a.c again/copied.c COPYONLY)
set(here ${CMAKE_CURRENT_BINARY_DIR})
add_library(p ${here}/ported/a.c ${here}/ported/b.c copied.c again/copied.c))");
    box.write("src/b.c", "int b;");
    const auto objects = [&] {
      return box.shell("cd build/debug/src/CMakeFiles/p.dir && ls *.o */*.o").out;
    };
    box.build(generator + " -g --file build/debug/src/ported/a.c");
    CHECK(objects() == "ported/a.c.o\n");
    CHECK(box.build("--again --file src/b.c").err ==
          Has{"compiling build/debug/src/ported/b.c, generated from src/b.c"});
    CHECK(objects() == "ported/a.c.o\nported/b.c.o\n");
    CHECK(box.refusal("--again --file copied.c") == Has{"generates 2 files named copied.c"});
    box.build("--again --file again/copied.c");
    CHECK(objects() == "again/copied.c.o\nported/a.c.o\nported/b.c.o\n");
  }
}

TEST_CASE("--file on a header compiles one source that really includes it, and names that") {
  for (const std::string& generator : k_generator_flags) {
    CAPTURE(generator);
    const TwoSources box;
    box.write("src/deep/inner.h", "");
    box.write("src/outer.h", "#include \"deep/inner.h\"");
    box.write("src/computed.h", "");
    box.write("src/a.c", "#if 0\n#include \"deep/inner.h\"\n#endif\nint a;");
    box.write("src/b.c", "#include \"outer.h\"\n#define NAME \"computed.h\"\n#include NAME\n");
    CHECK(box.build(generator + " -g --file src/outer.h").err ==
          Has{"compiling src/b.c, which includes src/outer.h"});
    CHECK(box.objects() == "b.c.o");
    CHECK(box.build("--again --file src/computed.h").err == Has{"compiling src/b.c"});

    CHECK(box.build("--again --fresh --file src/deep/inner.h").err == Has{"src/a.c did not"});
    box.write("src/deep/inner.h", "#error broken");
    CHECK(box.refusal("--again --file src/deep/inner.h", k_exit_failed) == Has{"inner.h:1"});
  }
}

TEST_CASE_FIXTURE(TwoSources, "--file takes a source of a unity build") {
  CHECK(build("--ninja -D CMAKE_UNITY_BUILD=ON --file src/a.c").err ==
        Has{"unity_0_c.c, which includes src/a.c"});
}

TEST_CASE_FIXTURE(TwoSources, "--file says why it cannot compile a file") {
  write("src/unused.c", "");
  write("src/a.h", "");
  CHECK(refusal("--file src/c.c") == Has{"--file: there is no file"});
  CHECK(refusal("--file src/unused.c", k_exit_failed) == Has{"does not compile"});
  CHECK(refusal("--file src/a.h", k_exit_failed) == Has{"no source was found that includes"});
  write("src/a.c", "broken");
  CHECK(refusal("--file src/a.c", k_exit_failed) == Has{"a.c:1"});
}

}  // namespace gpubuild::test
