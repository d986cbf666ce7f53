#include "programs.hpp"

namespace gpubuild::test {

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
  const std::string remembered = box.shell("cat $HOME/.cache/gpubuild/last/*").out;
  CHECK(remembered == Has{"--remote-cache="});
  CHECK(remembered != Has{"hush"});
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
