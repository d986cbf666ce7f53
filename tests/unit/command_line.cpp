#include "gpubuild/base/shell_words.hpp"
#include "gpubuild/config/options/invocation.hpp"
#include "sandbox.hpp"

namespace gpubuild::test {
namespace {

struct CommandLine : Sandbox {
  // "KEY=VALUE" for each option that the arguments give, under this gpubuild.toml.
  Words given(const std::string& arguments, const std::string& preset = "") const {
    write("gpubuild.toml", preset);
    Words words{"--src_path", dir.string()};
    append(words, shell_split(arguments));
    Words found;
    for (const auto& [key, setting] : options::read_invocation(words, env).given) {
      if (key != "core.src_path") found.push_back(format("{}={}", key, setting.value.text()));
    }
    return found;
  }
};

}  // namespace

TEST_CASE_FIXTURE(CommandLine, "a value reaches its option whole, whatever it looks like") {
  CHECK(given("--cmake-arg -- --cmake-arg -Wl,-z,now --cmake-arg --fresh") ==
        Words{"core.cmake_arg=--;-Wl,-z,now;--fresh"});
  CHECK(given("--account= --partition ''") == Words{"core.account=", "core.partition="});
  CHECK(given("--account=a=b -gagfx90a:xnack-") ==
        Words{"core.account=a=b", "core.architecture=gfx90a:xnack-", "core.debug=ON"});
  CHECK(given("--target a b --package --target=c") ==
        Words{"core.package=host", "core.target=a;b;c"});
  CHECK(given("--no-scheduler=no -g --debug=0") == Words{"core.debug=OFF", "core.scheduler=ON"});
}

TEST_CASE_FIXTURE(CommandLine, "a preset keeps a name that the core has gained") {
  CHECK(given("--keep-going") == Words{"core.keep_going=ON"});
  CHECK(given("--keep-going", "[options.keep-going]") == Words{"option.keep_going=ON"});
  CHECK(given("--keep-going", "[options.go]\naliases = 'keep_going'") == Words{"option.go=ON"});
  CHECK(given("--no-target-check") == Words{"core.target_check=OFF"});
  CHECK(given("--no-target-check", "[options.target-check]") == Words{"option.target_check=OFF"});
}

TEST_CASE_FIXTURE(CommandLine, "a name that the core has gained changes no abbreviation") {
  const std::string shorter = "abbreviate = ['keep-temps']\n[options.keep-temps]";
  for (const char* typed : {"--k", "--ke", "--keep", "--keep-"})
    CHECK(given(typed, shorter) == Words{"option.keep_temps=ON"});
  CHECK(given("--keep-going", shorter) == Words{"core.keep_going=ON"});

  const std::string longer = "abbreviate = ['keep-going-on', 'no-target-checks']\n"
                             "[options.keep-going-on]\n[options.no-target-checks]";
  CHECK(given("--keep-going", longer) == Words{"option.keep_going_on=ON"});
  CHECK(given("--no-target-check", longer) == Words{"option.no_target_checks=ON"});
}

TEST_CASE_FIXTURE(CommandLine,
                  "only a later built-in gives way to a preset that did not mean to add to it") {
  CHECK(given("--fat", "[options.fat]\nshort = 'f'") == Words{"option.fat=ON"});
  CHECK(given("--fresh", "[options.fresh]\nshort = 'f'") == Words{"core.fresh=ON"});
  CHECK(given("--test", "abbreviate = ['test-data']\n[options.test-data]") ==
        Words{"core.test=ON"});
}

TEST_CASE_FIXTURE(CommandLine, "--no-NAME takes back even an option that chooses the preset") {
  CHECK(given("--preset nothing --profile none --with nowhere --no-preset --no-profile --no-with")
            .empty());
  CHECK(error_of([&] { given("--no-jobs=2"); }) == Has{"--no-jobs takes no value"});
  CHECK(error_of([&] { given("--profile none --no-profile", "[options.no-profile]"); }) ==
        Has{"unknown profile 'none'"});
}

}  // namespace gpubuild::test
