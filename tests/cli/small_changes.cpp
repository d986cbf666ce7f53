#include "gpubuild/base/os/system.hpp"
#include "programs.hpp"
#include "versions.hpp"

namespace gpubuild::test {
namespace {

// Its compiler counts how often it compiles.
struct Checked : PrintsV {
  Checked() {
    env["CC"] =
        tool(
            "counting-gcc",
            format(
                R"(case "$*" in *-###*|*" -E "*) ;; *" -c "*) echo >>{}/compiles ;; esac; exec cc "$@")",
                root))
            .string();
    if (const Path ccache = os::find_program("ccache", os::environment()); !ccache.empty())
      std::filesystem::create_symlink(ccache, root / "bin/ccache");
    write("feature.h", "#define FEATURE 1");
    check("FEATURE");
  }

  void check(const std::string& condition, const std::string& before = "") const {
    project("p C", format(R"(include(CheckCSourceCompiles)
set(CMAKE_REQUIRED_INCLUDES ${{CMAKE_SOURCE_DIR}})
{}
check_c_source_compiles("#include <feature.h>\nint a[({}) ? 1 : -1];\nint main(void) {{}}" HOLDS)
add_executable(p m.c)
target_compile_definitions(p PRIVATE V=$<BOOL:${{HOLDS}}>))",
                          before, condition));
  }

  size_t compiles_for(const std::string& arguments) const {
    write("../compiles", "");
    build(arguments);
    return read("../compiles").size();
  }
};

}  // namespace

TEST_CASE(
    "an edit asks the compiler nothing that it has answered, and leaves a first run's cache") {
  NEEDS("ccache");
  for (const std::string& generator : k_generator_flags) {
    CAPTURE(generator);
    const Checked box;
    const auto first = box.compiles_for(generator);
    CHECK(first == 3);  // the compiler's test, the check and the program
    const std::string cache = box.read("build/release/CMakeCache.txt");
    box.append_to("CMakeLists.txt", "# a comment");
    CHECK(box.build(generator).out != Has{"Performing Test"});
    CHECK(box.read("build/release/CMakeCache.txt") == cache);
    box.append_to("CMakeLists.txt", "message(STATUS \"a real edit with $ENV{CC}\")");
    const auto again = box.compiles_for(generator);
    CHECK((can_keep_identification(box) ? again == 0 : again < first));
    CHECK(box.read("build/release/CMakeCache.txt") == cache);
    CHECK(box.compiles_for(generator + " -DOTHER=1") == again);
    CHECK(box.compiles_for(generator + " --reconfigure") == 1);
  }
}

TEST_CASE_FIXTURE(Checked,
                  "a check is never answered from before when anything in it has changed") {
  CHECK(value_after("--ninja") == "1");
  check("!FEATURE");
  CHECK(value_after("--ninja") == "0");
  check("FEATURE");
  CHECK(value_after("--ninja") == "1");
  write("feature.h", "#define FEATURE 0");
  CHECK(value_after("--ninja") == "0");
  check("X", "set(CMAKE_REQUIRED_DEFINITIONS -DX=1)");
  CHECK(value_after("--ninja") == "1");
  check("X", "set(CMAKE_REQUIRED_DEFINITIONS -DX=0)");
  CHECK(value_after("--ninja") == "0");

  REQUIRE(shell("cc -DV=0 -c m.c && ar rc ../libextra.a m.o").status == 0);
  check("1", "set(CMAKE_REQUIRED_LIBRARIES -L${CMAKE_SOURCE_DIR}/.. -lextra)");
  CHECK(value_after("--ninja") == "1");
  remove_tree(path("../libextra.a"));
  CHECK(value_after("--ninja -DOTHER=1") == "0");
}

TEST_CASE("the answers serve however the compiler is named, under old policies too") {
  for (const std::string way : {"-DCMAKE_C_COMPILER=gcc", "--cmake-arg --toolchain=own.cmake"}) {
    CAPTURE(way);
    const PrintsV box;
    box.write("own.cmake", "set(CMAKE_C_COMPILER gcc)");
    box.write("CMakeLists.txt", "cmake_minimum_required(VERSION 3.10)\nproject(p C)\n"
                                "add_executable(p m.c)\nadd_definitions(-DV=${V})\n");
    box.build("--ninja -DV=1 " + way);
    const std::string cache = box.read("build/release/CMakeCache.txt");
    box.append_to("CMakeLists.txt", "set(EDITED 1)");
    const std::string output = box.build("--ninja -DV=1 " + way).out;
    if (can_keep_identification(box)) CHECK(output != Has{"compiler identification"});
    CHECK(box.read("build/release/CMakeCache.txt") == cache);
  }
}

TEST_CASE_FIXTURE(PrintsV, "the compiler is identified again if what it runs has changed") {
  project("p C",
          "add_executable(p m.c)\nadd_definitions(-DV=${CMAKE_C_STANDARD_COMPUTED_DEFAULT})");
  env["CC"] = tool("outer", R"(exec inner "$@")").string();
  for (const char* standard : {"99", "11"}) {
    tool("inner", format(R"(exec cc -std=c{} "$@")", standard));
    CHECK(value_after("--ninja") == standard);
  }
}

TEST_CASE_FIXTURE(PrintsV, "the compiler is identified again for other flags") {
  const auto with_flags = [&](const std::string& flags) {
    write("CMakeLists.txt", format(R"(cmake_minimum_required(VERSION 3.21)
set(CMAKE_C_FLAGS {})
project(p C)
add_executable(p m.c)
target_compile_definitions(p PRIVATE V=${{CMAKE_C_STANDARD_COMPUTED_DEFAULT}}))",
                                   flags));
    return value_after("--ninja");
  };
  CHECK(with_flags("-std=c99") == "99");
  CHECK(with_flags("-std=c11") == "11");
  CHECK(with_flags("-std=c99") == "99");
}

TEST_CASE_FIXTURE(PrintsV,
                  "what a project does only in a check's first run is done for a comment too") {
  source("#include \"v.h\"");
  project("p C", R"(include(CheckIncludeFile)
if(NOT DEFINED HAS_STDIO)
  check_include_file(stdio.h HAS_STDIO)
  set(NUMBER 7 CACHE STRING "")
endif()
file(WRITE ${CMAKE_BINARY_DIR}/v.h "#define V ${NUMBER}+0")
add_executable(p m.c)
target_include_directories(p PRIVATE ${CMAKE_BINARY_DIR}))");
  CHECK(value_after("--ninja") == "7");
  append_to("CMakeLists.txt", "# a comment");
  CHECK(value_after("--ninja") == "7");
}

TEST_CASE_FIXTURE(PrintsV, "a changed variable redoes only what can depend on it") {
  tool("python3", format("echo >>{}/environments; mkdir -p venv; touch venv/ready", root));
  write("../dep/CMakeLists.txt", "");
  project("p C", R"(add_executable(p m.c)
target_compile_definitions(p PRIVATE V=1)
include(FetchContent)
FetchContent_Declare(dep URL ${CMAKE_SOURCE_DIR}/../dep)
FetchContent_MakeAvailable(dep)
add_custom_command(OUTPUT venv/ready COMMAND python3 -m venv venv)
add_custom_target(environment ALL DEPENDS venv/ready))");
  build("--ninja");
  const std::string download = stamp("build/release/_deps/dep-src/CMakeLists.txt");
  env["LIBRARY_PATH"] = "/opt/module/lib";
  const std::string out = build("--ninja").out;
  CHECK(out == Has{"Linking C"});
  CHECK(out != Has{"Building C"});
  env["CPATH"] = "/opt/module/include";
  CHECK(build("--ninja").out == Has{"Building C"});
  CHECK(read("../environments") == "\n");
  CHECK(stamp("build/release/_deps/dep-src/CMakeLists.txt") == download);
}

TEST_CASE_FIXTURE(PrintsV, "an install touches only the files whose contents changed") {
  project("p C",
          "add_executable(p m.c)\ninstall(TARGETS p)\ninstall(FILES a.h b.h DESTINATION include)");
  const std::string flags = "--ninja --install --prefix ../prefix";
  const auto time_of = [&](const char* name) {
    return std::filesystem::last_write_time(path("../prefix") / name);
  };
  source("#define V 1");
  write("a.h", "a");
  write("b.h", "1");
  build(flags);
  const auto before = time_of("include/a.h");
  const auto changed_before = time_of("include/b.h");
  source("#define V 2");
  write("b.h", "2");
  REQUIRE(shell("touch -d '1 hour ago' a.h").status == 0);
  build(flags);
  CHECK(run({path("../prefix/bin/p").string()}).out == "2");
  CHECK(listing("../prefix/include") == "a.h=a b.h=2");
  CHECK(bool(time_of("include/a.h") == before));
  CHECK(bool(time_of("include/b.h") > changed_before));
}

}  // namespace gpubuild::test
