#include "gpubuild/base/os/system.hpp"
#include "mishaps.hpp"

namespace gpubuild::test {

TEST_CASE("after kill -9 of everything at any step, the next run is right") {
  NEEDS("setsid");
  for (const std::string generator : {"--ninja", ""}) {
    // Ninja gives each command a process group of its own.
    Mishaps box("kill -9 -$(cat $HOME/../leader) 0");
    box.env["SETSID"] = os::find_program("setsid", os::environment()).string();
    for (const std::string& place : Mishaps::k_places) {
      box.write("../place", place);
      const Result result =
          box.shell(format(R"({0}
$SETSID sh -c 'echo $$ >../leader; exec {1}' >&2
echo $?
{1} >&2
{2})",
                           Mishaps::edit(place), Mishaps::everything(generator), Mishaps::k_use));
      CHECK_MESSAGE(result.out == format("137\n{0}\n{0}\n", place), generator, result.err);
    }
  }
}

TEST_CASE("only what a killed build had made is made again") {
  NEEDS("setsid");
  Sandbox box;
  box.tool("wrap", R"sh([ -e ../../../dies ] || exec "$@"
rm ../../../dies; echo half >CMakeFiles/p.dir/new.c.o; kill -9 $(cat ../../../pid) 0)sh");
  box.project(
      "p C",
      "add_library(p old.c new.c)\nset_target_properties(p PROPERTIES C_COMPILER_LAUNCHER wrap)");
  box.write("old.c", "int a;");
  box.write("new.c", "int b;");
  box.build();
  const std::string objects = "build/release/CMakeFiles/p.dir/";
  const std::string old = box.stamp(objects + "old.c.o");
  box.write("new.c", "int c;");
  box.write("../dies", "");
  box.env["SETSID"] = os::find_program("setsid", os::environment()).string();
  box.shell("$SETSID sh -c 'echo $$ >../pid; exec gpubuild'");
  REQUIRE(box.read(objects + "new.c.o") == "half\n");
  box.build();
  CHECK(box.stamp(objects + "old.c.o") == old);
  CHECK(box.read(objects + "new.c.o") == Has{"ELF"});
}

TEST_CASE("what a killed install has copied or passed over goes with its rule") {
  Sandbox box;
  const auto install = [&](const std::string& files, const std::string& then) {
    box.project("p NONE", format("install(FILES {} DESTINATION .)\n{}", files, then));
    return box.shell("echo $$ >../pid; exec gpubuild -i --prefix out").status;
  };
  box.tool("die", format("kill -9 $(cat {}); sleep 30", box.path("../pid")));
  for (const char* name : {"kept", "old", "new"}) box.write(name, name);
  REQUIRE(install("kept old", "") == 0);
  REQUIRE(install("kept new", R"x(install(CODE "execute_process(COMMAND die)"))x") != 0);
  REQUIRE(box.shell("echo out/*").out == "out/kept out/new out/old\n");
  REQUIRE(install("kept", "") == 0);
  CHECK(box.shell("echo out/*").out == "out/kept\n");
}

TEST_CASE("what was linked again is installed, also if gpubuild did not see that happen") {
  Sandbox box;
  box.project("p C", "add_executable(p p.c)\ninstall(TARGETS p)");
  box.write("p.c", "int main(void) { return 1; }");
  box.build("--ninja -i --prefix out");
  box.write("p.c", "int main(void) { return 2; }");
  REQUIRE(box.shell("ninja -C build/release && touch -r build/release/p out/bin/p").status == 0);
  box.build("--ninja -i --prefix out");
  CHECK(box.run({"out/bin/p"}).status == 2);
  CHECK(box.build("--ninja -i --prefix out").out == Has{"Up-to-date"});
}

}  // namespace gpubuild::test
