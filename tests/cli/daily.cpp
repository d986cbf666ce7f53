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

TEST_CASE_FIXTURE(TwoSources, "--file says why it cannot compile a file") {
  write("src/unused.c", "");
  write("src/a.h", "");
  CHECK(refusal("--file src/c.c") == Has{"--file: there is no file"});
  CHECK(refusal("--file src/unused.c", k_exit_failed) == Has{"does not compile"});
  CHECK(refusal("--file src/a.h", k_exit_failed) == Has{"name a source that includes this header"});
  write("src/a.c", "broken");
  CHECK(refusal("--file src/a.c", k_exit_failed) == Has{"a.c:1"});
}

TEST_CASE("--again takes the last real run's options, with the typed ones on top") {
  const Sandbox box;
  box.project("p NONE");
  CHECK(box.refusal("--again") == Has{"no earlier run is known"});
  CHECK(box.build("clean").err == Has{"nothing has been built"});
  box.write("own.toml", "format = 1\n[options.loud]\ncmake = { LOUD = true }\n");
  box.build("--preset own.toml --loud --ninja -g -j3 -DA=1 -D B=1 --fresh --cache off");
  box.plan("-DNOT_RUN=1");

  const Plan plan = box.plan("--again -k -j2 -DB=2");
  CHECK(plan.jobs() == 2);
  CHECK(plan.variable("CMAKE_BUILD_TYPE") == "RelWithDebInfo");
  CHECK(plan.variable("LOUD") + plan.variable("A") + plan.variable("B") == "ON12");
  CHECK(plan.variable("NOT_RUN") == "(unset)");
  CHECK(box.plan("--again").step("configure").contains("skip"));
  CHECK(box.plan("--again --no-loud").variable("LOUD") == "(unset)");

  box.write("own.toml", "format = 1\n");
  CHECK(box.refusal("--again") == Has{"the last run's options: unknown option '--loud'"});
}

TEST_CASE("--again keeps no password, and remembers where the last run stood") {
  const Sandbox box;
  box.project("p NONE");
  box.tool("ccache", "echo ccache version 4.8");
  REQUIRE(box.shell("cd ..; gpubuild --src_path project --remote-cache redis://:hush@127.0.0.1:1")
              .status == 0);
  CHECK(box.shell("cat $HOME/.cache/gpubuild/last/*").out != Has{"hush"});
  CHECK(box.plan("--again").text("build_dir") == box.path("../build/release").string());
  CHECK(box.shell("cd ..; gpubuild --again").status == 0);
}

TEST_CASE("a preset keeps the names that it had before the daily options came") {
  const Sandbox box;
  box.project("p NONE");
  box.write("gpubuild.toml", R"(format = 1
[options]
again = { cmake = { AGAIN = true } }
file = { type = "string", cmake = { FILE = "{file}" } }
dense = { short = "D", cmake = { DENSE = true } })");
  const Plan plan = box.plan("--again --file x -D");
  CHECK(plan.variable("AGAIN") + plan.variable("FILE") + plan.variable("DENSE") == "ONxON");
}

}  // namespace gpubuild::test
