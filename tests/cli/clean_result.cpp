// Changes that Ninja and Make do not see. After each, the result is that of a clean build.
#include "gpubuild/base/os/system.hpp"
#include "programs.hpp"
#include "versions.hpp"

namespace gpubuild::test {
namespace {

const std::string k_program = "add_executable(p m.c)\n";

// With the date that an archive or a package manager would give it.
void replace_by_older(const Sandbox& box, const std::string& name, const std::string& text) {
  box.write(name + "~", text);
  REQUIRE(box.shell(format("touch -d '1 day ago' {0}~ && mv {0}~ {0}", name)).status == 0);
}

}  // namespace

TEST_CASE("a file that is replaced by an older one is compiled or linked in") {
  for (const std::string& generator : k_generator_flags) {
    CAPTURE(generator);
    const PrintsV box;
    box.project("p C", R"(add_executable(p m.c other.c)
target_include_directories(p PRIVATE ../outside)
target_link_libraries(p ${CMAKE_SOURCE_DIR}/../libf.a))");
    box.source("#include \"a.h\"\n#include <b.h>\nint f(void);\n#define V A + B + f()");
    box.write("other.c", "int other;");
    box.write("a.h", "#define A 1");
    box.write("../outside/b.h", "#define B 10");
    const auto archive = [&](int value) {
      box.write("../f.c", format("int f(void) {{ return {}; }}", value));
      REQUIRE(box.shell("cd ..; cc -c f.c; ar rc libf.a f.o; touch -d '1 day ago' libf.a").status ==
              0);
    };
    archive(100);
    CHECK(box.value_after(generator) == "111");
    const std::string other = box.stamp("build/release/CMakeFiles/p.dir/other.c.o");
    replace_by_older(box, "a.h", "#define A 2");
    CHECK(box.value_after(generator) == "112");
    replace_by_older(box, "../outside/b.h", "#define B 20");
    CHECK(box.value_after(generator) == "122");
    archive(200);
    CHECK(box.value_after(generator) == "222");
    replace_by_older(box, "a.h", "#define A 2");
    CHECK(box.build(generator).out != Has{"Building C"});
    CHECK(box.stamp("build/release/CMakeFiles/p.dir/other.c.o") == other);
  }
}

TEST_CASE("a new header is seen by the compiles that look for it, and by no others") {
  for (const std::string& generator : k_generator_flags) {
    CAPTURE(generator);
    const PrintsV box;
    box.project("p C", "add_executable(p m.c other.c)\n"
                       "target_include_directories(p PRIVATE ../zeroth first second)");
    box.source("#include <sub/v.h>\n#if __has_include(<extra.h>)\n#undef V\n#define V 4\n#endif");
    box.write("other.c", "int other;");
    box.write("second/sub/v.h", "#define V 1");
    box.write("../zeroth/sub/unrelated.h", "");
    CHECK(box.value_after(generator) == "1");
    const std::string other = box.stamp("build/release/CMakeFiles/p.dir/other.c.o");
    box.write("first/sub/v.h", "#define V 2");
    CHECK(box.value_after(generator) == "2");
    box.write("../zeroth/sub/v.h", "#define V 3");
    CHECK(box.value_after(generator) == "3");
    box.write("../zeroth/extra.h", "");
    CHECK(box.value_after(generator) == "4");
    CHECK(box.stamp("build/release/CMakeFiles/p.dir/other.c.o") == other);
  }
}

TEST_CASE("CMake runs again for whatever it has read, and for nothing else") {
  NEEDS("git");
  Sandbox box;
  box.env["PATH"] += ":" + lookup(os::environment(), "PATH");
  box.env["CMAKE_PREFIX_PATH"] = box.path("../prefix").string();
  box.write("../prefix/lib/cmake/other/other-config.cmake", "");
  box.write("describe.sh", "cat \"$(cat pointer)\"; git log -1 --format=%s");
  box.write("pointer", "table");
  box.write("table", "one ");
  box.write("README", "");
  box.project("p NONE", R"(file(GLOB names RELATIVE ${CMAKE_SOURCE_DIR} src/*)
execute_process(COMMAND sh describe.sh WORKING_DIRECTORY ${CMAKE_SOURCE_DIR} OUTPUT_VARIABLE said
  OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(dep QUIET)
file(WRITE ${CMAKE_BINARY_DIR}/seen "${said} ${dep_FOUND} ${names}"))");
  const auto commit = [&](const std::string& name) {
    const std::string script = "git init -q; git add pointer; git -c user.name=a -c "
                               "user.email=a@example.org commit --allow-empty -qm ";
    REQUIRE(box.shell(script + name).status == 0);
  };
  const auto seen = [&] {
    box.build("--ninja");
    return box.read("build/release/seen");
  };
  commit("first");
  CHECK(seen() == "one first 0 ");
  box.write("README", "more");
  box.write("build.log", "of a run");
  CHECK(box.plan("--ninja").step("configure").contains("skip"));
  box.write("src/\xe9.c", "");
  CHECK(seen() == "one first 0 src/\xe9.c");
  CHECK(box.plan("--ninja").step("configure").contains("skip"));
  box.write("src/expected.out", "");
  CHECK(seen() == "one first 0 src/expected.out;src/\xe9.c");
  remove_tree(box.path("src"));
  box.write("table", "two ");
  CHECK(seen() == "two first 0 ");
  box.write("table", "three ");
  CHECK(seen() == "three first 0 ");
  commit("second");
  CHECK(seen() == "three second 0 ");
  box.write("../prefix/lib/cmake/dep/dep-config.cmake", "");
  CHECK(seen() == "three second 1 ");
}

TEST_CASE_FIXTURE(PrintsV, "a check sees a header that hides another, also after a comment") {
  project("p C", R"(include(CheckCSourceCompiles)
set(CMAKE_REQUIRED_INCLUDES ${CMAKE_SOURCE_DIR}/first ${CMAKE_SOURCE_DIR}/second)
check_c_source_compiles("#include <f.h>\nint a[F];\nint main(void) {}" HOLDS)
add_executable(p m.c)
target_compile_definitions(p PRIVATE V=$<BOOL:${HOLDS}>))");
  write("second/f.h", "#define F 1");
  CHECK(value_after("--ninja") == "1");
  write("first/f.h", "#define F -1");
  append_to("CMakeLists.txt", "# a comment");
  CHECK(value_after("--ninja") == "0");
}

TEST_CASE_FIXTURE(PrintsV,
                  "a header that CMake copies follows its source, and goes with its rule") {
  const std::string rest =
      k_program + "target_include_directories(p PRIVATE ${CMAKE_BINARY_DIR}/gen later)";
  project("p C", "file(COPY from/v.h DESTINATION gen)\n" + rest);
  source("#include <v.h>");
  write("from/v.h", "#define V 1");
  write("later/v.h", "#define V 3");
  CHECK(value_after("--ninja") == "1");
  replace_by_older(*this, "from/v.h", "#define V 2");
  CHECK(value_after("--ninja") == "2");
  project("p C", rest);
  CHECK(value_after("--ninja") == "3");
}

TEST_CASE("a header that CMake writes or downloads only once stays, and CMake runs once for it") {
  for (const std::string writing :
       {"if(NOT EXISTS ${CMAKE_BINARY_DIR}/stamp)\nconfigure_file(v.in v.h)\n"
        "file(TOUCH ${CMAKE_BINARY_DIR}/stamp)\nendif()",
        "if(NOT EXISTS ${CMAKE_BINARY_DIR}/stamp)\nconfigure_file(v.in v.h)\n"
        "file(TOUCH ${CMAKE_BINARY_DIR}/stamp)\nendif()\nfile(READ ${CMAKE_BINARY_DIR}/v.h text)",
        "if(NOT EXISTS ${CMAKE_BINARY_DIR}/v.h)\nmessage(STATUS fetching)\n"
        "file(DOWNLOAD file://${CMAKE_SOURCE_DIR}/v.in ${CMAKE_BINARY_DIR}/v.h)\nendif()"}) {
    CAPTURE(writing);
    const PrintsV box;
    box.project("p C", format("{}\n{}target_include_directories(p PRIVATE ${{CMAKE_BINARY_DIR}})",
                              writing, k_program));
    box.source("#include <v.h>");
    box.write("v.in", "#define V 1");
    box.build("--ninja");
    const std::string header = box.stamp("build/release/v.h");
    CHECK(box.build("--ninja -DA=1").out != Has{"fetching"});
    CHECK(box.build("--ninja -DA=2").out != Has{"configuring again"});
    CHECK(box.stamp("build/release/v.h") == header);
    CHECK(box.value_after("--ninja") == "1");
  }
}

TEST_CASE("what a target that is gone had made is gone too") {
  for (const std::string& generator : k_generator_flags) {
    const PrintsV box;
    box.project("p C", "add_compile_definitions(V=1)\nif(MORE)\nadd_library(more m.c)\nendif()\n" +
                           k_program);
    box.build(generator + " -DMORE=1");
    REQUIRE(box.exists("build/release/libmore.a"));
    box.build(generator);
    CHECK_FALSE(box.exists("build/release/libmore.a"));
  }
}

TEST_CASE_FIXTURE(PrintsV, "an edit in a nested project of the sources is built") {
  project("p NONE", "include(ExternalProject)\nExternalProject_Add(e SOURCE_DIR "
                    "${CMAKE_SOURCE_DIR}/e BINARY_DIR e INSTALL_COMMAND \"\")");
  write("e/CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.21)\nproject(e C)\nadd_executable(e e.c)");
  write("e/e.c", "#include \"v.h\"\nint main(void) { return V; }");
  const auto status = [&] {
    build("--ninja");
    return run({path("build/release/e/e").string()}).status;
  };
  write("e/v.h", "#define V 1");
  CHECK(status() == 1);
  write("e/v.h", "#define V 2");
  CHECK(status() == 2);
  replace_by_older(*this, "e/v.h", "#define V 3");
  CHECK(status() == 3);
  CHECK(build("--ninja").out == Has{"no work to do"});
}

TEST_CASE_FIXTURE(PrintsV, "objects are found under every layout that CMake has") {
  Words layouts{"--cmake-arg '-G Ninja Multi-Config' -DCMAKE_RUNTIME_OUTPUT_DIRECTORY_RELEASE=.",
                "--ninja"};
  if (compare_versions(find_version(shell("cmake --version").out), "4.2") >= 0) {
    for (const std::string& generator : k_generator_flags)
      layouts.push_back(generator + " -DCMAKE_INTERMEDIATE_DIR_STRATEGY=SHORT");
  }
  project("p C", k_program);
  source("#include <v.h>");
  for (const std::string& layout : layouts) {
    CAPTURE(layout);
    for (const std::string value : {"1", "2"}) {
      write(format("../{}/v.h", value), "#define V " + value);
      env["CPATH"] = path("../" + value).string();
      CHECK(value_after(layout) == value);
    }
    CHECK(Json::parse(build("clean --json").out)["removed"].dump() == Has{".o\""});
    CHECK_FALSE(exists("build/release/p"));
    if (has_text(layout, "SHORT")) CHECK(build(layout + " --file m.c").out == Has{" .o/"});
  }
  CHECK_FALSE(exists("build/release/build-Release.ninja"));
}

}  // namespace gpubuild::test
