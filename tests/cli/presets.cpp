#include "sandbox.hpp"

namespace gpubuild::test {
namespace {

struct Project : Sandbox {
  Project() { project("plain NONE"); }
  void user_file(std::string_view text) const {
    write("../home/.config/gpubuild/config.toml", text);
  }
};

}  // namespace

TEST_CASE_FIXTURE(Project, "a project's preset adds options, rules and errors") {
  write("gpubuild.toml", R"(format = 1
extends = "cmake"
name = "mylib"
[defaults]
ninja = true
[cmake]
BUILD_TESTING = false
[options.no_kernels]
short = "n"
help = "Leave the generated kernels out"
[options.logic]
type = "string"
default = "full"
help = "Kernel set to generate"
[[rules]]
when = "not no_kernels and os == 'linux'"
cmake = { KERNEL_LOGIC = "{logic}", KERNEL_THREADS = "{jobs}" }
env = { SET = "{{{logic}}}" }
[[rules]]
when = "no_kernels and build_type == 'Debug'"
error = "A debug build needs the kernels"
)");
  const Plan plain = plan();
  CHECK(plain.text("preset") == "mylib");
  CHECK(plain.argv("build")[0] == "ninja");
  CHECK(plain.variable("KERNEL_LOGIC") == "full");
  CHECK(plain.variable("KERNEL_THREADS") == "8");
  CHECK(plain.env("SET") == "{full}");
  CHECK(plain.variable("BUILD_TESTING") == "OFF");
  CHECK(plan("-c").variable("BUILD_TESTING") == "ON");
  CHECK(plan("-n").variable("KERNEL_LOGIC") == "(unset)");
  CHECK(plan("--logic '{jobs}'").variable("KERNEL_LOGIC") == "{jobs}");
  CHECK(refusal("-n -g") == Has{"gpubuild.toml:20: A debug build needs the kernels"});
}

TEST_CASE_FIXTURE(Project, "each layer beats the one before") {
  write("base.toml", "[options.level]\ntype = 'string'\ndefault = 'preset'\nfrom_env = "
                     "'LEVEL'\ncmake = { LEVEL = '{level}' }");
  write("gpubuild.toml", "extends = 'base.toml'\n[profiles.p.defaults]\nlevel = 'profile'");
  CHECK(plan().variable("LEVEL") == "preset");
  user_file("[defaults]\nlevel = 'user'\nno_tensile = true\n[profiles.mine.cmake]\nMINE = 1");
  CHECK(plan().variable("LEVEL") == "user");
  write("gpubuild.toml", read("gpubuild.toml") + "\n[defaults]\nlevel = 'project'\ndebug = true");
  CHECK(plan().variable("LEVEL") == "project");
  CHECK(plan("--profile p,mine").variable("LEVEL") == "profile");
  CHECK(plan("--profile p,mine").variable("MINE") == "1");
  env["LEVEL"] = "environment";
  CHECK(plan("--profile p").variable("LEVEL") == "environment");
  CHECK(plan("--profile p --level typed").variable("LEVEL") == "typed");
  CHECK(plan("-k").variable("CMAKE_BUILD_TYPE") == "RelWithDebInfo");
  CHECK(refusal("--profile mien") == Has{"did you mean 'mine'?"});
}

TEST_CASE_FIXTURE(Project, "a file without extends adds to the preset that matches the project") {
  project("ROCBLAS NONE");
  write("gpubuild.toml", "[defaults]\nno_tensile = true");
  CHECK(plan().text("preset") == "rocblas");
  CHECK(plan().variable("BUILD_WITH_TENSILE") == "OFF");
  CHECK(plan("--no-no_tensile").variable("BUILD_WITH_TENSILE") == "(unset)");
  dir = root;
  CHECK(plan("--src project").text("source_dir") == path("project").string());
  CHECK(plan("--src_path project").text("build_dir") == path("build/release").string());
}

TEST_CASE_FIXTURE(Project, "option types, aliases and implications") {
  write("gpubuild.toml", R"([options.mode]
choices = ["fast", "Small"]
aliases = ["flavour"]
cmake = { MODE = "{mode}" }
[options.kernels]
type = "list"
implies = { mode = "fast" }
cmake = { KERNELS = "{join(kernels, '+')}" }
[options.shiny]
short = "s"
default = true
off = "dull"
[cmake]
SHINY = "{shiny}"
"TYPED:PATH" = ["a", "{1}"]
)");
  CHECK(plan("--flavour small").variable("MODE") == "Small");
  CHECK(refusal("--mode fats") == Has{"did you mean 'fast'?"});
  const Plan listed = plan("--kernels a,b --kernels c d --dull");
  CHECK(listed.variable("KERNELS") == "a+b+c+d");
  CHECK(listed.variable("MODE") == "fast");
  CHECK(listed.variable("SHINY") == "OFF");
  CHECK(contains(listed.argv("configure"), "-DTYPED:PATH=a;1"));
  CHECK(plan("--kernels a --mode small").variable("MODE") == "Small");
  CHECK(plan("-s").variable("BUILD_SHARED_LIBS") == "(unset)");
}

TEST_CASE_FIXTURE(Project, "a preset can add to a core option or take over its name") {
  write("gpubuild.toml", R"([options.install]
cmake = { INSTALLING = true }
[options.prefix]
type = "string"
help = "Prefix of the symbols"
cmake = { SYMBOLS = "{prefix}" }
)");
  const Plan both = plan("-i --prefix my_");
  CHECK(both.steps().back() == "install");
  CHECK(both.variable("INSTALLING") == "ON");
  CHECK(both.variable("SYMBOLS") == "my_");
  CHECK(both.variable("CMAKE_INSTALL_PREFIX") == "(unset)");
}

TEST_CASE_FIXTURE(Project, "a wrong preset gets its file, line and nearest name") {
  const std::pair<const char*, const char*> rows[] = {
      {"\n[defualts]", "gpubuild.toml:2: unknown key 'defualts'\n  hint: did you mean 'defaults'?"},
      {"[[rules]]\nwhen = 'false and cleints'",
       "gpubuild.toml:2: unknown name 'cleints'\n  hint: did you mean 'clients'?"},
      {"[[rules]]\nwhen = 'false'\ncmake = { A = '{job}' }", "gpubuild.toml:3: unknown name 'job'"},
      {"[[rules]]\nwhen = \"build_type == 'debug'\"", "did you mean 'Debug'?"},
      {"[[rules]]\nwhen = 'lowr(os)'", "did you mean 'lower'?"},
      {"[rules]\nwhen = 'true'", "[[rules]]"},
      {"[profiles.unused.defaults]\nninj = true", "gpubuild.toml:2: unknown option 'ninj'"},
      {"[cmake]\nA = '${HOME}'", "{{HOME}}"},
      {"[build]\ndirectry = 'x'", "did you mean 'build.directory'?"},
      {"[defaults]\njobs = 'many'", "gpubuild.toml:2: 'many' is not a valid number"},
      {"[defaults]\narchitecture = 'gfx9O8'", "gpubuild.toml:2: unknown architecture"},
      {"[defaults]\ndry-run = true", "only be given on the command line"},
      {"[options.go]\nshort = 'g'", "-g belongs to gpubuild"},
      {"[options.aa]\nshort = 'x'\n[options.bb]\nshort = 'x'", "gpubuild.toml:3: -x is also"},
      {"[options.aa]\ntype = 'strng'", "did you mean 'string'?"},
      {"[values]\na = '{b}'\nb = '{a}'\n[cmake]\nA = '{a}'", "a -> b -> a"},
      {"[build]\ntoolchain_file = 'missing.cmake'", "gpubuild.toml:2: there is no toolchain file"},
      {"extends = 'cmaek'", "gpubuild.toml:1: unknown preset 'cmaek'"},
      {"extends = 'gpubuild.toml'", "extending itself"},
      {"format = 2", "upgrade gpubuild"},
      {"name = ", "gpubuild.toml:1:"},
  };
  for (const auto& [text, message] : rows) {
    write("gpubuild.toml", text);
    CHECK(refusal("") == Has{message});
  }
  CHECK_FALSE(exists("build"));
}

TEST_CASE_FIXTURE(Sandbox, "a rule's unset drops the variables of earlier rules only") {
  project("p NONE");
  write("gpubuild.toml", R"(cmake = { A = 1, B = 1, C = 1 }
[[rules]]
when = "debug"
unset = ["A", "B", "C"]
[[rules]]
cmake = { B = 2 })");
  CHECK(plan().variable("A") == "1");
  const Plan debug = plan("-g -DC=3");
  CHECK(debug.variable("A") + debug.variable("B") + debug.variable("C") == "(unset)23");
}

}  // namespace gpubuild::test
