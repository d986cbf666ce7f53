#include "sandbox.hpp"

namespace gpubuild::test {

TEST_CASE_FIXTURE(Sandbox, "init writes a preset that works, and overwrites nothing") {
  project("My NONE", R"(option(MY_FAST "Go \"fast\"" OFF)
option(MY_DOCS "Build {docs}" ON)
option(MY_INSTALL "" OFF)
if(FALSE)
  enable_language(CUDA)
endif())");
  build("init");
  CHECK(read("gpubuild.toml") == Has{R"(backends = ["cuda", "cpu"])"});
  const Plan flagged = plan("--fast --no-docs --my-install");
  CHECK(flagged.variable("MY_FAST") + flagged.variable("MY_DOCS") +
            flagged.variable("MY_INSTALL") ==
        "ONOFFON");
  CHECK(plan().variable("MY_DOCS") == "(unset)");
  write("gpubuild.toml", "# mine");
  CHECK(refusal("init") == Has{"exists already"});
  CHECK(read("gpubuild.toml") == "# mine");
}

TEST_CASE_FIXTURE(Sandbox, "a configure preset can be the starting point") {
  project("p NONE");
  write(
      "base.json",
      R"({"version": 4, "configurePresets": [{"name": "base", "hidden": true, "generator": "Ninja",
    "binaryDir": "${sourceDir}/out/${presetName}", "environment": {"A": "x", "B": "$env{A}y"},
    "cacheVariables": {"ONE": "base", "TWO": true, "GONE": "1", "CMAKE_BUILD_TYPE": "Debug"}}]})");
  write("CMakePresets.json", R"({"version": 4, "include": ["base.json"], "configurePresets": [
    {"name": "dev", "inherits": "base", "cacheVariables": {"ONE": {"type": "STRING", "value": "{$env{B}}"}, "GONE": null}}]})");
  const Plan dev = plan("--cmake-preset dev");
  CHECK(dev.text("build_dir") == path("out/dev").string());
  CHECK(dev.argv("build")[0] == "ninja");
  CHECK(dev.variable("ONE") + dev.variable("TWO") + dev.variable("GONE") +
            dev.variable("CMAKE_BUILD_TYPE") ==
        "{xy}TRUE(unset)Debug");
  CHECK(dev.env("B") == "xy");
  CHECK(plan("--cmake-preset dev -k --build_dir b").text("build_dir") ==
        path("b/release-debug").string());
  CHECK(refusal("--cmake-preset dve") == Has{"did you mean 'dev'?"});
}

TEST_CASE_FIXTURE(Sandbox, "explain gives each origin, and why CMake would run") {
  project("p NONE");
  write("gpubuild.toml", "[cmake]\nUNREAD = 1");
  CHECK(build().err == Has{"does not read UNREAD; the preset cmake may not fit"});
  CHECK(build("explain").out == Has{"CMake would not run"});
  const Json explained = Json::parse(build("explain --json -c").out);
  const auto origin = [&](const char* name) {
    return find_where(explained["variables"], [&](const Json& v) { return v["name"] == name; })
        ->at("origin")
        .get<std::string>();
  };
  CHECK(origin("UNREAD") == "gpubuild.toml:2");
  CHECK(origin("BUILD_TESTING") == Has{", from -c"});
  CHECK(explained["configure"]["reason"] == "BUILD_TESTING changed");
}

TEST_CASE_FIXTURE(Sandbox, "presets lists, checks and shows") {
  const Words listed = split(build("presets").out, "\n");
  CHECK(listed.size() == 20);
  for (const std::string& line : listed)
    CHECK(build("presets " + split(line)[0]).out == Has{"is valid"});
  write("mine.toml", "[[steps]]\nname = 'x'\nrun = 'a b'");
  CHECK(refusal("presets mine.toml") == Has{"mine.toml:1: 'run' must be a list"});
}

TEST_CASE_FIXTURE(Sandbox, "generators are tried in turn") {
  project("p NONE");
  write("gpubuild.toml", "[build]\ngenerators = [\"-G 'No Such'\", '-G Ninja']");
  CHECK(build().err == Has{"trying the preset's next choice"});
  CHECK(exists("build/release/build.ninja"));
}

TEST_CASE_FIXTURE(Sandbox, "only a real build runs what a project's preset names") {
  project("hipSYCL NONE");
  for (const char* name : {"./mine", "llvm/bin/llvm-config"})
    tool(name, format("touch {}/ran; echo 1.0", root));
  write("gpubuild.toml", format(R"([defaults]
llvm_prefix = "llvm"
[cmake]
CMAKE_CXX_COMPILER = "{0}/mine"
ANSWER = "{{version_of('{0}/mine')}}"
[[steps]]
name = "own"
run = ["./mine"])",
                                dir));
  for (const char* arguments :
       {"--dry-run", "explain", "doctor", "matrix", "presets gpubuild.toml", "detect"})
    gpubuild(arguments);
  CHECK_FALSE(exists("../ran"));
  gpubuild("");
  CHECK(exists("../ran"));
}

}  // namespace gpubuild::test
