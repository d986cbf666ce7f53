#include "sandbox.hpp"
#include "stand_ins.hpp"

namespace gpubuild::test {
namespace {

struct Presets : Sandbox {
  Presets() {
    project("p NONE", R"(file(WRITE ${CMAKE_SOURCE_DIR}/seen
  "A=$ENV{A} B=$ENV{B} V=${V} ${CMAKE_GENERATOR}"))");
  }

  // The preset "x" with these further fields, which builds in out/.
  void declare(const std::string& fields, const std::string& others = "") const {
    write("CMakePresets.json",
          format(R"({{"version": 5, "include": [{}], "configurePresets": [{}
{{"name": "x", "generator": "Unix Makefiles", "binaryDir": "out", {}}}]}})",
                 exists("sub/more.json") ? "\"sub/more.json\"" : "", others, fields));
  }

  // What the project sees, which must be the same under CMake alone.
  std::string seen() const {
    build("--cmake-preset x");
    std::string ours = read("seen");
    remove_tree(path("out/CMakeCache.txt"));
    remove_tree(path("seen"));
    REQUIRE(shell("cmake --preset x").status == 0);
    CHECK(read("seen") == ours);
    return ours;
  }
};

}  // namespace

TEST_CASE_FIXTURE(Presets, "a configure preset's environment beats the shell's") {
  env = overlaid(env, {{"A", "shell"}, {"B", "shell"}, {"CMAKE_GENERATOR", "Ninja"}});
  declare(R"("inherits": "base", "environment": {"A": "own", "B": null},
             "cacheVariables": {"V": "$env{A},$penv{A},$env{B},$$env{A},$x{y}"})",
          R"({"name": "base", "hidden": true, "environment": {"B": "base"}},)");
  CHECK(seen() == "A=own B=shell V=own,shell,shell,$$env{A},$x{y} Unix Makefiles");
}

TEST_CASE_FIXTURE(Presets, "a configure preset's compiler is the one that builds") {
  project("p C", "add_library(p p.c)");
  write("p.c", "#ifndef OWN\n#error the wrong compiler\n#endif\n");
  tool(path("tools/own-cc").string(), "exec cc -DOWN \"$@\"");
  env["CC"] = "cc";
  declare(R"("environment": {"CC": "own-cc", "PATH": "${sourceDir}/tools:$penv{PATH}"})");
  build("--cmake-preset x");
  CHECK(exists("out/libp.a"));
}

TEST_CASE_FIXTURE(Presets, "a configure preset's toolkit is the one that is asked") {
  project("p CUDA");
  env["CUDACXX"] = (fake_cuda(*this, "new") / "bin/nvcc").string();
  env["CUDAARCHS"] = "80";
  write("gpubuild.toml", "[cmake]\nV = '{toolchain_version}'");
  const std::string old = (fake_cuda(*this, "old", "11.8", "sm_50") / "bin/nvcc").string();
  for (const char* naming : {R"("environment": {"CUDACXX": "OLD"}, "cacheVariables": {)",
                             R"("cacheVariables": {"CMAKE_CUDA_COMPILER": "OLD", )"}) {
    declare(replace_all(naming, "OLD", old) + R"("CMAKE_CUDA_ARCHITECTURES": "50-real"})");
    const Plan planned = plan("--cmake-preset x");
    CHECK(planned.architectures() == Words{"sm_50"});
    CHECK(planned.variable("V") == "11.8");
  }

  write("gpubuild.toml", "[defaults]\ncmake-preset = 'x'");
  tool(old, format("touch '{}'", path("ran")));
  plan("-a sm_80");
  CHECK_FALSE(exists("ran"));
}

TEST_CASE_FIXTURE(Presets, "a package manager's toolchain file may lie in binaryDir") {
  declare(R"("toolchainFile": "generators/toolchain.cmake")");
  write("generators/toolchain.cmake", "set(V sources)");
  write("out/notes.txt", "");
  CHECK(refusal("--cmake-preset x") == Has{"files that no build made"});

  write("out/generators/toolchain.cmake", "set(V build)");
  CHECK(seen() == Has{"V=build"});
  build("--cmake-preset x --ninja");
  CHECK(read("seen") == Has{"V=build Ninja"});

  write("elsewhere/release/generators/toolchain.cmake", "");
  CHECK(refusal("--cmake-preset x --build_dir elsewhere") == Has{"files that no build made"});
  CHECK(refusal("--cmake-preset x --fresh", k_exit_failed) == Has{"as --fresh empties"});
}

TEST_CASE_FIXTURE(Presets, "${fileDir} goes by the version of the file") {
  const std::string base = R"(, "configurePresets": [
    {"name": "base", "hidden": true, "cacheVariables": {"V": "${fileDir}"}}]})";
  write("sub/more.json", R"({"version": 5)" + base);
  declare(R"("inherits": "base")");
  CHECK(seen() == Has{format("V={} ", dir)});

  write("sub/more.json", R"({"version": 9, "include": ["${fileDir}/deep/last.json"]})");
  write("sub/deep/last.json", R"({"version": 12)" + base);
  CHECK(plan("--cmake-preset x").variable("V") == path("sub/deep").string());
}

TEST_CASE_FIXTURE(Presets, "a condition decides as it does for CMake") {
  env["A"] = "abc";
  const std::pair<const char*, bool> rows[] = {
      {R"("inherits": "off")", false},
      {R"("inherits": "off", "condition": null)", true},
      {R"("inherits": ["blank", "off"])", false},
      {R"("condition": {"type": "const", "value": true})", true},
      {R"("condition": {"type": "equals", "lhs": "${hostSystemName}", "rhs": "Windows"})", false},
      {R"("condition": {"type": "notEquals", "lhs": "${presetName}", "rhs": "y"})", true},
      {R"("condition": {"type": "inList", "string": "abc", "list": ["", "$env{A}"]})", true},
      {R"("condition": {"type": "notInList", "string": "a", "list": ["a"]})", false},
      {R"("condition": {"type": "matches", "string": "$env{A}", "regex": "[bx]c+$"})", true},
      {R"("condition": {"type": "notMatches", "string": "abc", "regex": "^b"})", true},
      {R"("condition": {"type": "anyOf", "conditions": [false, true]})", true},
      {R"("condition": {"type": "allOf", "conditions": [true, false]})", false},
      {R"("condition": {"type": "not", "condition": {"type": "allOf", "conditions": []}})", false},
  };
  for (const auto& row : rows) {
    CAPTURE(std::string(row.first));
    declare(row.first, R"({"name": "off", "hidden": true, "condition": false},
                          {"name": "blank", "hidden": true, "condition": null},)");
    CHECK(has_text(shell("cmake --list-presets").out, "\"x\"") == row.second);
    CHECK(has_text(gpubuild("--cmake-preset x --dry-run").err, "is disabled") != row.second);
  }
}

TEST_CASE_FIXTURE(Presets, "architecture, toolset and warnings become CMake's options") {
  declare(
      R"("inherits": "ide", "architecture": "x64", "toolset": "v143", "warnings": {"dev": false})",
      R"({"name": "ide", "toolset": {"strategy": "external"}},)");
  const Words argv = plan("--cmake-preset x").argv("configure");
  CHECK(Words(argv.end() - 2, argv.end()) == Words{"-Ax64", "-Wno-dev"});
  const Words typed = plan("--cmake-preset x --cmake-arg='-A ARM64'").argv("configure");
  CHECK(Words(typed.end() - 2, typed.end()) == Words{"-Wno-dev", "-AARM64"});
}

TEST_CASE_FIXTURE(Presets, "a configure preset that cannot be used says where and why") {
  const std::pair<const char*, const char*> rows[] = {
      {"\n\"inherits\": [],", "CMakePresets.json:3: syntax error"},
      {R"("hidden": true)", "'x' is hidden\n  hint: the choices are: debug, release"},
      {R"("inherits": "x")", "'x' inherits without end"},
      {R"("inherits": "debgu")", "did you mean 'debug'?"},
      {R"("name": "debug")", "two configure presets named 'debug'"},
      {R"("installDir": "${nothing}")", "unknown macro ${nothing}"},
      {R"("installDir": "${sourceDir")", "no closing brace"},
      {R"("installDir": "$vendor{a}")", "only an IDE knows"},
      {R"("environment": {"A": "$env{A}"})", "expand without end"},
      {R"("installDir": 3)", "CMakePresets.json: type must be string"},
      {R"("cacheVariable": {})", "did you mean 'cacheVariables'?"},
      {R"("cacheVariables": {"V": {"typ": "PATH", "value": "a"}})", "unknown field 'typ'"},
      {R"("errors": {"deprecate": true})", "'deprecate' in `errors` of the configure preset 'x'"},
      {R"("condition": {"type": "anyOf", "conditions": [{"type": "const", "valeu": true}]})",
       "unknown field 'valeu'"},
  };
  const std::string others =
      R"({"name": "debug"}, {"name": "off", "condition": false}, {"name": "release"},)";
  for (const auto& [fields, message] : rows) {
    declare(fields, others);
    CHECK(refusal("--cmake-preset x") == Has{message});
    CHECK(shell("cmake --preset x").status != 0);
  }
  declare(R"("hidden": false)", others);
  CHECK(refusal("--cmake-preset relase") ==
        Has{"did you mean 'release'? If not, the choices are: debug, release, x"});
}

TEST_CASE_FIXTURE(Presets, "fields are checked in the presets that are used, of known versions") {
  const std::string base = R"(, "configurePresets": [
    {"name": "base", "$comment": "", "vendor": {"debug": {"a": 1}}, "enviroment": {}}]})";
  write("sub/more.json", R"({"version": 12)" + base);
  declare(R"("hidden": false)");
  plan("--cmake-preset x");
  declare(R"("inherits": "base")");
  CHECK(refusal("--cmake-preset x") == Has{"sub/more.json: unknown field 'enviroment'"});
  write("sub/more.json", R"({"version": 13)" + base);
  plan("--cmake-preset x");
}

}  // namespace gpubuild::test
