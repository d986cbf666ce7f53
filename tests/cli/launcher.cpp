#include "gpubuild/compiler/depfile.hpp"
#include "sandbox.hpp"

namespace gpubuild::test {
namespace {

// Its compiler does nothing, so the depfile is what the test wrote.
struct Launcher : Sandbox {
  Launcher() {
    tool("nvcc", "");
    write("src/k.cu", "");
  }

  std::string repaired(const std::string& text,
                       const std::string& arguments = "-MD -MF k.d -c src/k.cu",
                       const std::string& depfile = "k.d") const {
    write(depfile, text);
    build("launch nvcc " + arguments);
    return replace_all(read(depfile), dir.string() + "/", "$PWD/");
  }
};

}  // namespace

TEST_CASE_FIXTURE(Launcher, "a #line name is resolved through the include folders, or dropped") {
  write("inc/gen/body.h", "");
  CHECK(repaired("k.o : src/k.cu \\\n gen/body.h \\\n grammar.y \\\n /no/such.y\n",
                 "-Iinc -MD -MF k.d -c src/k.cu") ==
        "k.o: \\\n src/k.cu \\\n $PWD/inc/gen/body.h\n");
}

TEST_CASE_FIXTURE(Launcher, "what is right is kept intact") {
  for (const char* name : {"a b.h", "\xe9.h", "gen/here.h", "inc/gen/here.h"}) write(name, "");
  const std::string text =
      "k.o: src/k.cu a\\ b.h \xe9.h C:/x/y.h gen/here.h\n\na\\ b.h:\n\ngen/here.h:\n";
  CHECK(repaired(text, "-Iinc -MD -MP -MF k.d -c src/k.cu") == text);
  CHECK(repaired("not a depfile") == "not a depfile");
  CHECK(repaired("k.o: a\\ b.h gone.h\na\\ b.h:\ngone.h:\n") == "k.o: \\\n a\\ b.h\na\\ b.h:\n");
}

TEST_CASE_FIXTURE(Launcher, "# and $ are escaped") {
  for (const char* name : {"a#.h", "b$.h", "c$$.h"}) write(name, "");
  CHECK(repaired("k.o : a#.h b$.h c$$.h\n") == "k.o: \\\n a\\#.h \\\n b$$.h \\\n c$$$$.h\n");
}

TEST_CASE_FIXTURE(Launcher, "every way to name the depfile and the folders is understood") {
  for (const char* name : {"user/x.h", "system/x.h", "src/own.h", "user/own.h"}) write(name, "");
  write("flags.rsp", "-isystem system \"-Iuser\"");
  const std::string expected = "k.o: \\\n $PWD/user/x.h \\\n $PWD/src/own.h\n";
  for (const char* arguments :
       {"--options-file flags.rsp -MD -MF k.d -c src/k.cu", "@flags.rsp -MD -MF=k.d src/k.cu -c",
        "-isystem=system -I none,user --dependency-output k.d -MD -c src/k.cu",
        "--include-path=user -MD -c src/k.cu"}) {
    CHECK_MESSAGE(repaired("k.o : x.h own.h\n", arguments) == expected, std::string(arguments));
  }
  CHECK(repaired("k.o : x.h own.h\n", "-Iuser -MD -c src/k.cu -o obj/k.cu.o", "obj/k.cu.d") ==
        expected);
}

TEST_CASE_FIXTURE(Launcher, "streams, exit status and signals pass through") {
  for (const std::string flags : {"", " -MD -MF k.d"}) {
    tool("nvcc", "cat; echo \"[$1]\" >&2; exit 7");
    const Result result = shell("echo in | gpubuild launch nvcc 'a b' -c src/k.cu" + flags);
    CHECK(format("{} {}{}", result.status, result.out, result.err) == "7 in\n[a b]\n");

    tool("nvcc", "kill -SEGV $$");
    const os::Command command{split(GPUBUILD_BINARY " launch nvcc -c src/k.cu" + flags), dir, env,
                              false};
    CHECK(os::capture(command, {}).exit.signal == 11);
  }
  CHECK(refusal("launch no-such-compiler -c a.c", 127) == Has{"no such program"});
}

TEST_CASE("a build directory works with plain ninja, and keeps the project's own launchers") {
  Sandbox box("it's");
  box.tool("theirs", format("echo ran >>{}/calls; exec \"$@\"", box.root));
  box.project("p C",
              "set_property(DIRECTORY PROPERTY RULE_LAUNCH_COMPILE theirs)\nadd_library(p p.c)");
  box.write("p.c", "#include \"p.h\"");
  box.write("p.h", "int p;");
  CHECK(box.build("--ninja").out == Has{"slowest: "});
  CHECK(box.shell("ninja -C build/release").out == Has{"no work to do"});
  const std::string commands = box.shell("ninja -C build/release -t commands").out;
  const Path launcher = box.path("build/release/.gpubuild/cmake/gpubuild");
  CHECK(commands.starts_with(format("\"{}\" launch theirs /", launcher)));
  CHECK(commands != Has{format("--link \"{}", launcher)});
  box.write("p.h", "int q;");
  CHECK(box.shell("ninja -C build/release").status == 0);
  CHECK(box.read("../calls") == "ran\nran\n");
}

}  // namespace gpubuild::test
