#include "gpubuild/model/cmake/cache.hpp"
#include "sandbox.hpp"

namespace gpubuild::test {
namespace {

const std::string k_library = R"(option(LOUD "" OFF)
add_library(steady steady.c)
add_executable(tell tell.c)
target_compile_definitions(tell PRIVATE "SAYS=\"${WORD} ${LOUD} $ENV{MOOD}\""))";

struct Library : Sandbox {
  Library() {
    project("p C", k_library);
    write("steady.c", "int steady;");
    write("tell.c", "#include <stdio.h>\n#ifndef MADE_BY\n#define MADE_BY \"\"\n#endif\nint main() "
                    "{ printf(SAYS MADE_BY); }");
  }

  std::string says_after(const std::string& arguments) const {
    build(arguments);
    return run({path("build/release/tell").string()}).out;
  }
  bool is_up_to_date(const std::string& arguments) const {
    return plan(arguments).step("configure").contains("skip");
  }
  std::string steady() const { return stamp("build/release/CMakeFiles/steady.dir/steady.c.o"); }
};

}  // namespace

TEST_CASE_FIXTURE(Library, "a change takes effect, and keeps the objects that it does not affect") {
  std::string generator;
  SUBCASE("Make") {}
  SUBCASE("Ninja") {
    generator = "--ninja ";
  }
  CHECK(says_after(generator + "--cmake-darg WORD=hi") == "hi OFF ");
  const std::string object = steady();
  CHECK(is_up_to_date(generator + "--cmake-darg WORD=hi -j1 -v"));
  CHECK(build(generator + "--cmake-darg WORD=hi").out != Has{"configure"});

  CHECK(says_after(generator) == " OFF ");  // the dropped define is forgotten
  env["MOOD"] = "calm";
  CHECK(says_after(generator) == " OFF calm");
  project("p C", replace_all(k_library, "OFF", "ON"));  // a default that the cache would hide
  CHECK(says_after(generator) == " ON calm");
  REQUIRE(shell("cmake -DWORD=by_hand build/release").status == 0);
  CHECK(says_after(generator) == " ON calm");
  CHECK(steady() == object);

  env["UNRELATED"] = "1";
  CHECK(is_up_to_date(generator));
  CHECK_FALSE(is_up_to_date(generator + "--reconfigure"));
}

TEST_CASE_FIXTURE(Library, "another compiler takes effect, also one upgraded in place") {
  CHECK(says_after("--ninja") == " OFF ");
  env["CC"] = tool("mycc", R"(exec cc '-DMADE_BY="one"' "$@")").string();
  CHECK(says_after("--ninja") == " OFF one");
  write("build/release/results.csv", "mine");
  tool("mycc", R"(exec cc '-DMADE_BY="two"' "$@")");
  CHECK(says_after("--ninja") == " OFF two");
  CHECK(read("build/release/results.csv") == "mine");
}

TEST_CASE_FIXTURE(Library, "a variable that only the compiler reads takes effect") {
  write("one/maker.h", "#define MADE_BY \"one\"");
  write("two/maker.h", "#define MADE_BY \"two\"");
  write("tell.c", "#include <maker.h>\n" + read("tell.c"));
  for (const std::string folder : {"one", "two"}) {
    env["CPATH"] = path(folder).string();
    CHECK(says_after("") == " OFF " + folder);
  }
}

TEST_CASE_FIXTURE(Library, "another generator or source directory takes effect") {
  build();
  build("--ninja");
  CHECK_FALSE(exists("build/release/Makefile"));
  write("../copy/CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.21)\nproject(p C)\nadd_executable(tell tell.c)");
  write("../copy/tell.c", "#include <stdio.h>\nint main() { printf(\"copy\"); }");
  CHECK(says_after("--ninja --src_path ../copy") == "copy");
  CHECK_FALSE(exists("build/release/libsteady.a"));
}

TEST_CASE_FIXTURE(Library, "nested builds follow a new generator, and a moved checkout") {
  write("dep/CMakeLists.txt", "");
  project("p NONE", "include(FetchContent)\nFetchContent_Declare(dep URL "
                    "${CMAKE_SOURCE_DIR}/dep)\nFetchContent_MakeAvailable(dep)");
  build();
  build("--ninja");
  std::filesystem::rename(dir, root / "moved");
  dir = root / "moved";
  build("--ninja");
  CHECK(exists("build/release/_deps/dep-subbuild/build.ninja"));
}

TEST_CASE("a failed configure is not remembered as done") {
  Sandbox box;
  box.project("p NONE",
              "if(EXISTS ${CMAKE_SOURCE_DIR}/broken)\nmessage(FATAL_ERROR \"the cause\")\nendif()");
  box.build();
  box.write("broken", "");
  CHECK(box.refusal("--reconfigure", k_exit_failed) ==
        Has{"CMake Error at CMakeLists.txt:4 (message):\n    the cause"});
  box.refusal("", k_exit_failed);
  remove_tree(box.path("broken"));
  CHECK(box.build().out == Has{"the last configure did not finish"});
}

TEST_CASE("a file that is saved while CMake runs is read again, but not for ever") {
  Sandbox box;
  box.project("p NONE", "include(more.cmake)\nexecute_process(COMMAND sleep 0.02)\nfile(TOUCH "
                        "${CMAKE_SOURCE_DIR}/more.cmake)");
  box.write("more.cmake", "");
  box.build();
  CHECK(box.build().out == Has{"more.cmake changed"});
  CHECK(box.plan().step("configure").contains("skip"));
}

TEST_CASE("after any sequence of changes the configuration equals a fresh one") {
  const Words flags{"-c",
                    "-s",
                    "--ninja",
                    "--cmake-darg A=1",
                    "--cmake-darg A=2",
                    "--cmake-darg 'B:STRING=x;y'",
                    "--cmake-darg FEATURE=ON",
                    "--prefix /p",
                    "--profile extra",
                    "--cmake-arg -Wno-dev"};
  const Words variables{"FROM_ENV", "CMAKE_PREFIX_PATH", "Dep_ROOT"};
  for (const unsigned seed : {1U, 2U, 3U}) {
    std::mt19937 random(seed);
    Sandbox box;
    box.write("gpubuild.toml",
              "[profiles.extra]\ncmake = { EXTRA = 1 }\nenv = { FROM_ENV = 'profile' }");
    box.write("dep/DepConfig.cmake", "");
    box.write("defaults.cmake", "");
    box.project("p NONE", R"(include(defaults.cmake)
set(DERIVED "${A}-${B}-$ENV{FROM_ENV}" CACHE STRING "")
find_package(Dep QUIET)
if(FEATURE)
  set(ONLY_WITH_FEATURE 1 CACHE STRING "")
endif())");
    for (int round = 0; round < 12; ++round) {
      std::string arguments;
      for (const std::string& flag : flags) arguments += random() % 3 == 0 ? flag + " " : "";
      const std::string& variable = variables[random() % variables.size()];
      if (box.env.erase(variable) == 0) box.env[variable] = box.path("dep").string();
      if (random() % 4 == 0)
        box.write("defaults.cmake", format("set(DEFAULT {} CACHE STRING \"\")", round));

      const auto cache_after = [&](const std::string& folder, const char* more) {
        box.build(format("{} --build_dir {} {}", arguments, folder, more));
        return replace_all(Json(cmake::read_cache(box.path(folder + "/release"))).dump(1),
                           box.path(folder).string(), "");
      };
      REQUIRE_MESSAGE(cache_after("kept", "") == cache_after("anew", "--fresh"),
                      format("seed {}, round {}", seed, round));
    }
  }
}

}  // namespace gpubuild::test
