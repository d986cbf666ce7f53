#include "gpubuild/base/os/system.hpp"
#include "programs.hpp"

namespace gpubuild::test {
namespace {

const std::string k_plain_program =
    "add_executable(p m.c)\ntarget_compile_definitions(p PRIVATE V=1)\n";

struct SlowToCompile : PrintsV {
  explicit SlowToCompile(const std::string& arguments) {
    project("p C", k_plain_program);
    build(arguments);
    // As if the one object had taken ten minutes.
    REQUIRE(
        shell(R"(sed -i 's|^[0-9.]*\(\t.*m\.c\.o\)|600000\1|' "$HOME"/.cache/gpubuild/history/*)")
            .status == 0);
  }
};

}  // namespace

TEST_CASE_FIXTURE(PrintsV, "no reset removes a file of the sources that a command declares") {
  project("p C", k_plain_program + R"(
add_custom_command(OUTPUT ${CMAKE_SOURCE_DIR}/tuning.yaml COMMAND p --tune)
add_custom_target(retune DEPENDS ${CMAKE_SOURCE_DIR}/tuning.yaml)
set_property(DIRECTORY PROPERTY ADDITIONAL_CLEAN_FILES ${CMAKE_SOURCE_DIR}/m.c))");
  write("tuning.yaml", "hours");
  REQUIRE(shell("cmake -B build/release").status == 0);
  for (const char* command : {"gpubuild", "CPATH=/opt/x gpubuild", "gpubuild clean",
                              "gpubuild --ninja", "gpubuild clean", "gpubuild --cleanup"}) {
    CAPTURE(command);
    CHECK(shell(command).status == 0);
    CHECK(read("tuning.yaml") == "hours");
    CHECK(exists("m.c"));
  }
}

TEST_CASE_FIXTURE(PrintsV,
                  "an output that someone has replaced is theirs, and no link is followed") {
  project("p C", k_plain_program + R"(
add_custom_command(OUTPUT table.csv COMMAND p > table.csv DEPENDS p)
add_custom_command(OUTPUT data/made.txt COMMAND mkdir -p data COMMAND touch data/made.txt)
add_custom_target(tables ALL DEPENDS table.csv data/made.txt))");
  build("--ninja");
  write("build/release/table.csv", "measured by hand");
  REQUIRE(shell("mv build/release/data ../kept; ln -s ../../../kept build/release/data").status ==
          0);
  CHECK(build("clean").err == Has{"changed after the build, or not made by it: table.csv"});
  CHECK(read("build/release/table.csv") == "measured by hand");
  CHECK(exists("../kept/made.txt"));
  CHECK_FALSE(exists("build/release/p"));
}

TEST_CASE("another project's build directory is refused, by every command that deletes") {
  const Sandbox box;
  for (const std::string name : {"alpha", "beta"}) {
    box.write(name + "/a.c", "int a;");
    box.write(
        name + "/CMakeLists.txt",
        format("cmake_minimum_required(VERSION 3.21)\nproject({0} C)\nadd_library({0} a.c)", name));
  }
  box.build("--ninja --src_path alpha --build_dir out");
  for (const std::string command : {"", "--fresh", "clean"}) {
    CHECK(box.refusal(command + " --src_path beta --build_dir out") ==
          Has{format("it is the build directory of {}", box.path("alpha"))});
  }
  CHECK(box.exists("out/release/libalpha.a"));
}

TEST_CASE("a remove step is checked whole before anything goes") {
  const Sandbox box;
  box.project("p NONE");
  box.write("A.txt", "");
  box.write("z/file", "");
  const auto removing = [&](const std::string& pattern) {
    box.write("gpubuild.toml",
              format("format = 1\n[[steps]]\nname = 'tidy'\nremove = {}\n", pattern));
  };
  for (const char* pattern : {"'{env.STAGE}*'", "['A.txt', '{env.STAGE}/*.txt']"}) {
    removing(pattern);
    CHECK(box.refusal("--ninja") == Has{"because the start of its pattern is empty"});
  }
  removing("'*.txt'");
  CHECK(box.refusal("--ninja", k_exit_failed) == Has{"also matches files of the project"});
  removing("['A.txt', 'z']");
  CHECK(box.refusal("--ninja", k_exit_failed) == Has{"is a folder"});
  CHECK(box.exists("A.txt"));
  removing("'{env.STAGE}A.txt'");
  box.build("--ninja");
  CHECK_FALSE(box.exists("A.txt"));
}

TEST_CASE("--fresh comes before a preset's step that readies the configure") {
  const Sandbox box;
  box.project("p NONE", "include(${CMAKE_BINARY_DIR}/ready.cmake)");
  box.write("gpubuild.toml", "format = 1\n[[steps]]\nname = 'ready'\nbefore = 'configure'\n"
                             "run = ['touch', '{binary_dir}/ready.cmake']\n");
  box.build("--ninja");
  box.write("build/release/old", "");
  CHECK(box.plan("--ninja --fresh").steps() == Words{"reset", "ready", "configure", "build"});
  box.build("--ninja --fresh");
  CHECK_FALSE(box.exists("build/release/old"));
}

TEST_CASE("much compiled work is not thrown away unasked without a word") {
  SlowToCompile box("--ninja");
  SUBCASE("a reset") {
    box.env["CPATH"] = "/opt/module/include";
    CHECK(box.build("--ninja").err ==
          Has{"about 10m00s of compiling: the environment variable CPATH changed"});
  }
  SUBCASE("other commands") {
    box.env["CFLAGS"] = "-DFROM_A_MODULE";
    CHECK(box.build("--ninja").err == Has{"throwing away 1 file, about 10m00s of compiling"});
  }
  SUBCASE("what was asked for") {
    CHECK(box.build("--ninja -DCMAKE_C_FLAGS=-g").err != Has{"throwing away"});
    CHECK(box.build("--ninja --fresh").err != Has{"throwing away"});
  }
}

TEST_CASE("on a terminal, Ctrl-C saves that work") {
  NEEDS("script");
  SlowToCompile box("--ninja");
  const std::string object = box.stamp("build/release/CMakeFiles/p.dir/m.c.o");
  box.env["PATH"] += ":" + lookup(os::environment(), "PATH");
  const Result result = box.shell(R"(
(until grep -sq 'Ctrl-C within' ../screen; do sleep 0.1; done; printf '\003') |
  SHELL=/bin/sh script -qefc 'exec gpubuild --no-ninja' ../screen)");
  CHECK(result.out == Has{"Ctrl-C within 10 seconds keeps them"});
  CHECK(result.status == k_exit_signal + 2);
  box.build("--ninja");
  CHECK(box.stamp("build/release/CMakeFiles/p.dir/m.c.o") == object);
}

TEST_CASE_FIXTURE(PrintsV, "the loss of a value that was set by hand is named, once") {
  project("p C", "set(MINE 1 CACHE STRING \"\")\nadd_executable(p m.c)\n"
                 "target_compile_definitions(p PRIVATE V=${MINE})");
  SUBCASE("in gpubuild's directory") {
    build("--ninja");
  }
  SUBCASE("in one that it takes over") {}
  REQUIRE(shell("cmake -G Ninja -DMINE=2 -B build/release").status == 0);
  CHECK(build("--ninja").err == Has{"these values are not kept: MINE=2\n"});
  CHECK(read("build/release/.gpubuild/CMakeCache-before.txt") == Has{"MINE:STRING=2"});
  CHECK(build("--ninja -DMINE=3").err != Has{"not kept"});
  CHECK(build("--ninja").err != Has{"not kept"});
}

TEST_CASE("--output writes through a link, and only the user aims it") {
  const Sandbox box;
  box.project("p CUDA");
  box.write("../victim", "mine");
  REQUIRE(box.shell(": >real.json; ln -s real.json link.json").status == 0);
  box.build("matrix -a sm_80 --output link.json");
  CHECK(is_link(box.path("link.json")));
  CHECK(box.read("real.json") == Has{"sm_80"});
  CHECK(box.build("matrix -a sm_80 --output /dev/stdout").out == Has{"sm_80"});

  box.write("gpubuild.toml", "format = 1\n[defaults]\noutput = '../victim'\n");
  const Result result = box.build("matrix -a sm_80");
  CHECK(result.err == Has{"gpubuild.toml:3: a project cannot say where gpubuild writes"});
  CHECK(result.out == Has{"sm_80"});
  CHECK(box.read("../victim") == "mine");
}

TEST_CASE("no temporary folder stays, and the next run removes that of a killed one") {
  const Sandbox box;
  box.tool("rocminfo", "mkdir \"$TMPDIR/probe-litter\"; exit 1");
  box.build("detect");
  CHECK(list_folder(box.root / "tmp").empty());

  box.project("p NONE", "add_custom_target(t ALL COMMAND mishap)");
  box.tool("mishap", "touch ../../../running; sleep 30");
  box.shell("gpubuild --ninja & until [ -e ../running ]; do sleep 0.05; done; kill -9 $!; wait");
  CHECK(list_folder(box.root / "tmp").size() == 1);
  box.tool("mishap", "");
  box.build("--ninja");
  CHECK(list_folder(box.root / "tmp").empty());
}

TEST_CASE_FIXTURE(PrintsV, "an install takes no file out of a prefix that others have put there") {
  project("p NONE", "if(DOCS)\ninstall(FILES a b DESTINATION share)\nendif()");
  write("a", "1");
  write("b", "2");
  write("../prefix/share/a", "1");
  const std::string flags = "--ninja --install --prefix ../prefix";
  build(flags + " -DDOCS=ON");
  build(flags + " -DDOCS=ON");
  build(flags + " -DDOCS=ON -g");
  build(flags);
  CHECK(listing("../prefix/share") == "a=1 b=2");
  CHECK(build(flags + " -g").out == Has{"share/b (moved to "});
  CHECK(listing("../prefix/share") == "a=1");
  CHECK(listing("build/debug/.gpubuild/aside") == "share/b=2");
}

}  // namespace gpubuild::test
