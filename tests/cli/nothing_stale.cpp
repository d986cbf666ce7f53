#include "gpubuild/base/os/system.hpp"
#include "programs.hpp"

namespace gpubuild::test {

TEST_CASE("a header that is no longer generated hides no other") {
  for (const std::string& generator : k_generator_flags) {
    for (const std::string writer :
         {"configure_file(v.in gen/v.h)", "file(WRITE ${CMAKE_BINARY_DIR}/gen/v.h \"#define V 1\")",
          "add_custom_command(OUTPUT gen/v.h COMMAND mkdir -p gen COMMAND cp "
          "${CMAKE_SOURCE_DIR}/v.in gen/v.h)\n"
          "target_sources(p PRIVATE gen/v.h)"}) {
      CAPTURE(generator);
      CAPTURE(writer);
      const PrintsV box;
      box.source("#include <v.h>");
      box.write("v.in", "#define V 1");
      box.write("later/v.h", "#define V 2");
      const std::string program = "add_executable(p m.c)\ntarget_include_directories(p PRIVATE "
                                  "${CMAKE_BINARY_DIR}/gen later)\n";
      box.project("p C", program + writer);
      CHECK(box.value_after(generator) == "1");
      CHECK(box.build(generator + " -DUNRELATED=1").out != Has{"Building C"});
      box.project("p C", program);
      CHECK(box.value_after(generator) == "2");
    }
  }
}

TEST_CASE("a header that is saved while its compile runs is compiled again") {
  for (const std::string flags : {"--ninja", "--no-ninja", "--ninja --no-scheduler"}) {
    PrintsV box;
    box.env["CC"] = box.tool("slowcc", R"sh(cc "$@" || exit
case "$*" in *-c*/m.c)
  grep -q 1 ../../v.h && sleep 0.02 && echo '#define V 2' >../../v.h && sleep 0.02
  touch CMakeFiles/p.dir/m.c.o
esac)sh")
                        .string();
    box.project("p C", "add_executable(p m.c)");
    box.source("#include \"v.h\"");
    box.write("v.h", "#define V 1");
    CHECK(box.value_after(flags) == "1");
    CHECK(box.value_after(flags) == "2");
    CHECK(box.build(flags).out != Has{"Building C"});
  }
}

TEST_CASE_FIXTURE(PrintsV, "a file that the command line hands to CMake is an input") {
  project("p C", "add_executable(p m.c)\nif(TABLE)\nfile(READ ${TABLE} V)\nendif()\n"
                 "target_compile_definitions(p PRIVATE V=${V})");
  for (const std::string value : {"1", "2"}) {
    write("cmake/values.cmake", format("set(V {} CACHE STRING \"\")", value));
    CHECK(value_after("--ninja --cmake-arg '-C cmake/values.cmake'") == value);
  }
  write("cmake/values.cmake", "set(V 3 CACHE STRING \"\")");
  CHECK(shell("cd cmake; gpubuild --again && ../build/release/p >../said").status == 0);
  CHECK(read("said") == "3");
  for (const std::string value : {"4", "5"}) {
    write("../table", value);
    CHECK(value_after(format("--ninja -DTABLE={}", path("../table"))) == value);
  }
}

TEST_CASE(
    "a package has the commit and the version of its sources, and the build type that it has") {
  NEEDS("git");
  Sandbox box;
  box.env["PATH"] += ":" + lookup(os::environment(), "PATH");
  box.project(
      "p NONE",
      R"(execute_process(COMMAND git log -1 --format=%s WORKING_DIRECTORY ${CMAKE_SOURCE_DIR}
  OUTPUT_VARIABLE commit OUTPUT_STRIP_TRAILING_WHITESPACE)
file(STRINGS VERSION version)
install(FILES VERSION DESTINATION share)
set(CPACK_PACKAGE_FILE_NAME p-${version}-${commit})
include(CPack))");
  const auto commit = [&](const std::string& name) {
    REQUIRE(
        box.shell("git init -q; git add VERSION; git -c user.name=a -c user.email=a@example.org "
                  "commit --allow-empty -qm " +
                  name)
            .status == 0);
  };
  const auto manifest = [&] {
    box.build("--ninja --package=tgz -DCMAKE_BUILD_TYPE=Debug");
    return Json::parse(box.read("build/release/manifest.json"));
  };
  box.write("VERSION", "1");
  commit("first");
  CHECK(manifest()["packages"][0]["file"] == "p-1-first.tar.gz");
  commit("second");
  CHECK(manifest()["packages"][0]["file"] == "p-1-second.tar.gz");
  box.write("VERSION", "2");
  CHECK(manifest()["packages"][0]["file"] == "p-2-second.tar.gz");
  CHECK(manifest()["build_type"] == "Debug");
}

TEST_CASE("moving the binary breaks no nested project, and compiles nothing") {
  const Sandbox box;
  box.write("e/CMakeLists.txt",
            "cmake_minimum_required(VERSION 3.21)\nproject(e C)\nadd_library(e f.c)");
  box.write("e/f.c", "int f;");
  box.write("a.c", "int a;");
  box.project("p C", "add_library(p a.c)\ninclude(ExternalProject)\n"
                     "ExternalProject_Add(e SOURCE_DIR ${CMAKE_SOURCE_DIR}/e INSTALL_COMMAND \"\" "
                     "BUILD_ALWAYS ON)");
  REQUIRE(box.shell("cp ../basics/gpubuild ../gpubuild && ../gpubuild --ninja && rm ../gpubuild")
              .status == 0);
  box.write("e/f.c", "int g;");
  const std::string out = box.build("--ninja").out;
  CHECK(out == Has{"f.c.o"});
  CHECK(out != Has{"a.c.o"});
}

TEST_CASE("install_dir cannot be read before the variables are known") {
  const Sandbox box;
  box.project("p NONE");
  box.write("gpubuild.toml", "format = 1\n[cmake]\nDATA = '{install_dir}/share'\n");
  CHECK(box.refusal("--dry-run") == Has{"gpubuild.toml:3: install_dir is not known yet"});
}

TEST_CASE_FIXTURE(Sandbox, "a glob sees hidden folders, linked folders and a run's output") {
  project("p NONE", R"(set(patterns .gen/deep/* linked/* .later/* *.out)
file(GLOB files RELATIVE ${CMAKE_SOURCE_DIR} ${patterns} ../beside/* .gen/missing/*)
file(WRITE ${CMAKE_BINARY_DIR}/seen "${files}"))");
  REQUIRE(shell("mkdir -p .gen/deep ../far; ln -s ../far linked").status == 0);
  build("--ninja");
  for (const char* name :
       {".gen/deep/a", "linked/b", ".later/c", "d.out", "../beside/e", ".gen/missing/f"}) {
    CHECK(build("--ninja").out != Has{"==> configure"});
    write(name, "");
    build("--ninja");
    CHECK(read("build/release/seen") == Has{name});
  }
}

TEST_CASE_FIXTURE(Sandbox, "a glob sees a folder outside the sources that a variable names") {
  write("../beside/helper.cmake", R"(function(collect)
  file(GLOB found ${ARGN})
  file(APPEND ${CMAKE_BINARY_DIR}/seen "${found}")
endfunction())");
  write("sub/CMakeLists.txt", "collect(../../near/*)");
  project("p NONE", R"(file(GLOB flat ${EXTRA}/flat/* ${EXTRA}/missing/* ${EXTRA}/any/*/src/*)
file(GLOB_RECURSE deep LIST_DIRECTORIES false "${EXTRA}/deep/*.txt")
file(WRITE ${CMAKE_BINARY_DIR}/seen "${flat};${deep}")
include(../beside/helper.cmake)
collect(${EXTRA}/helped/*)
add_subdirectory(sub))");
  REQUIRE(shell("mkdir -p ../far/flat ../far/deep/a/b ../far/any/one ../far/other").status == 0);
  const std::string flags = format("--ninja -DEXTRA={}/far", root);
  CHECK(lower(build(flags).out) != Has{"trace"});
  for (const std::string name :
       {"far/helped/a", "far/flat/b", "far/missing/c", "far/any/one/src/d", "far/any/two/src/e",
        "far/deep/a/b/f.txt", "far/deep/new/g.txt", "near/h"}) {
    write("../far/other/" + Path(name).filename().string(), "");
    CHECK(build(flags).out != Has{"==> configure"});
    write("../" + name, "");
    build(flags);
    CHECK(read("build/release/seen") == Has{name});
  }
}

TEST_CASE_FIXTURE(Sandbox, "a glob in a package or a download sees where the project points it") {
  const std::string function = R"(function({} folder)
  {}
  file(APPEND ${{CMAKE_BINARY_DIR}}/seen "${{found}}")
endfunction())";
  const auto define = [&](const char* name, const char* body) {
    return format(fmt::runtime(function), name, body);
  };
  write("../prefix/share/helper/helper-config.cmake",
        define("installed", "FILE(GLOB found ${folder}/*)") + "\n" +
            define("old_style", "AUX_SOURCE_DIRECTORY(${folder} found)"));
  write("../remote/CMakeLists.txt", define("fetched", "file(GLOB_RECURSE found ${folder}/*)"));
  project("p NONE", R"(file(WRITE ${CMAKE_BINARY_DIR}/seen "")
find_package(helper REQUIRED)
file(COPY ../remote DESTINATION _deps)
add_subdirectory(${CMAKE_BINARY_DIR}/_deps/remote _deps/remote-build)
installed(../one)
fetched(../two)
old_style(../three))");
  REQUIRE(shell("mkdir ../one ../two ../three").status == 0);
  const std::string flags = format("--ninja -DCMAKE_PREFIX_PATH={}/prefix", root);
  build(flags);
  for (const std::string name : {"one/a.c", "two/deep/b.c", "three/c.c"}) {
    CHECK(build(flags).out != Has{"==> configure"});
    write("../" + name, "");
    build(flags);
    CHECK(read("build/release/seen") == Has{name});
  }
}

TEST_CASE_FIXTURE(Sandbox, "the trace for globs adds no policy warning") {
  write("m.c", "int main(void) { return 0; }");
  write("CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.16)
set(EARLY a)
set(EARLY b CACHE STRING "")
project(p C)
set(CMAKE_C_EXTENSIONS OFF)
file(GLOB sources *.c)
add_executable(p ${sources}))");
  const auto quiet = build("--ninja --cmake-arg=-Werror=dev");
  CHECK(quiet.all() != Has{"CMP0"});
  CHECK(quiet.out != Has{"initial cache"});
  for (const char* flag : {"-DCMAKE_POLICY_WARNING_CMP0126=ON", "--cmake-arg=--debug-output"}) {
    const auto asked = build(format("--ninja {}", flag));
    CHECK(asked.all() == Has{"CMP0126"});
  }
}

TEST_CASE_FIXTURE(Sandbox, "under the user's own trace, each run configures") {
  project("p NONE", "file(GLOB found ../far/*)\nfile(WRITE ${CMAKE_BINARY_DIR}/seen \"${found}\")");
  const std::string flags = format("--ninja --cmake-arg=--trace-redirect={}/mine", root);
  build(flags);
  CHECK(read("../mine") == Has{"GLOB found"});
  write("../far/new", "");
  build(flags);
  CHECK(read("build/release/seen") == Has{"far/new"});
}

TEST_CASE_FIXTURE(PrintsV, "what no glob lists causes no configure") {
  project("p C", "file(GLOB sources src/*.c)\nadd_executable(p ${sources})");
  write("src/m.c", "int main(void) { return 0; }");
  write(".cache/index/one", "");
  build("--ninja");
  for (const char* name : {"build.log", "CMakeLists.txt~", ".cache/index/two"}) write(name, "");
  CHECK(build("--ninja").out != Has{"==> configure"});
}

}  // namespace gpubuild::test
