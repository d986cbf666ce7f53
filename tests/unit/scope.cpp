#include "gpubuild/config/preset/scope.hpp"

#include "gpubuild/base/shell_words.hpp"
#include "gpubuild/config/options/command_line.hpp"
#include "gpubuild/config/preset/load.hpp"
#include "sandbox.hpp"

namespace gpubuild::test {
namespace {

using preset::Fact;
using preset::Strength;

// All that can give a setting its value, beside the built-in preset.
struct Layers {
  std::string user;     // the text of config.toml
  std::string project;  // the text of gpubuild.toml
  Words profiles;
  Environment environment;
  std::string typed;
};

struct Resolution {
  Layers layers;
  std::string outcome;  // how "VALUE from ORIGIN" starts
  Strength strength;
};

// Evaluates files that are only in memory. Every fact is "fact".
struct Evaluating : preset::Facts {
  const Path home = "/project";
  Layers current;
  preset::Preset loaded;
  preset::GivenOptions given;
  int facts_read = 0;

  preset::Setting fact(Fact /*fact*/) override {
    ++facts_read;
    return {"fact"};
  }
  preset::Value inspect(const std::string& /*function*/, const Words& /*arguments*/,
                        bool /*from_project*/) override {
    return {};
  }

  preset::Scope scope_over(const Layers& layers) {
    current = layers;
    const auto read = [&](const Path& file) {
      return std::optional(file.filename() == "config.toml" ? layers.user : layers.project);
    };
    loaded = preset::load_preset(
        {.source_dir = home, .config_folder = "/user", .profiles = layers.profiles, .read = read});
    given = options::given_options(options::parse_command_line(shell_split(layers.typed), loaded),
                                   loaded);
    return {loaded, given, current.environment, home, *this};
  }
  preset::Scope scope_of(const std::string& project) { return scope_over({.project = project}); }

  void check(preset::Key key, const std::vector<Resolution>& rows) {
    for (const Resolution& row : rows) {
      preset::Scope scope = scope_over(row.layers);
      const preset::Setting& setting = scope.get(key);
      const std::string outcome = format("{} from {}", setting.value.text(), setting.origin.text);
      CHECK(outcome.substr(0, row.outcome.size()) == row.outcome);
      CHECK_MESSAGE(setting.origin.strength == row.strength, outcome);
    }
  }
};

}  // namespace

TEST_CASE("the checked keys are those that the core declares") {
  const preset::Preset base = preset::load_preset({.preset = "cmake"});
  Words options;
  for (const preset::Option& option : base.options) {
    if (option.is_core()) options.push_back(option.name);
  }
  CHECK(options == Words(std::begin(preset::k_core_options), std::end(preset::k_core_options)));
  Words settings;
  for (const std::string_view name : preset::k_build_settings)
    settings.push_back(format("build.{}", name));
  CHECK(settings == names_of(base.layers[0].rules[0].set));
  static_assert(preset::Key::exists("core.jobs") && preset::Key::exists("build.skip"));
  static_assert(!preset::Key::exists("core.job") && !preset::Key::exists("build.jobs"));
}

TEST_CASE_FIXTURE(Evaluating, "the strongest layer gives an option its value and its origin") {
  const std::string user = "[defaults]\ntasks = 1\njobs = 1";
  const std::string project = "[defaults]\ntasks = 2\njobs = 2";
  const std::string profile = project + "\n[profiles.p.defaults]\ntasks = 3\njobs = 3";
  const Environment four{{"MAX_JOBS", "4"}};
  check("core.tasks",
        {
            {{}, "16 from presets/_core.toml", Strength::built_in},
            {{.user = user}, "1 from /user/config.toml:2", Strength::user},
            {{.user = user, .project = project},
             "2 from /project/gpubuild.toml:2",
             Strength::project},
            {{.project = profile}, "2 from /project/gpubuild.toml:2", Strength::project},
            {{.project = profile, .profiles = {"p"}},
             "3 from /project/gpubuild.toml:5",
             Strength::profile},
            {{.user = "[profiles.p.defaults]\ntasks = 1", .project = project, .profiles = {"p"}},
             "1 from /user/config.toml:2",
             Strength::profile},
            {{.project = project, .typed = "--tasks 5 --tasks 6"},
             "6 from --tasks",
             Strength::command_line},
            {{.project = project, .typed = "--tasks 5 --no-tasks"},
             "2 from /project/gpubuild.toml:2",
             Strength::project},
        });
  check("core.jobs",
        {
            {{.user = user, .project = profile, .profiles = {"p"}, .environment = four},
             "4 from MAX_JOBS",
             Strength::environment},
            {{.environment = {{"CMAKE_BUILD_PARALLEL_LEVEL", "7"}, {"MAX_JOBS", "4"}}},
             "7 from CMAKE_BUILD_PARALLEL_LEVEL",
             Strength::environment},
            {{.user = user, .environment = {{"MAX_JOBS", ""}}},
             "1 from /user/config.toml:3",
             Strength::user},
            {{.project = project, .environment = four, .typed = "-j5"},
             "5 from -j",
             Strength::command_line},
            {{.environment = four, .typed = "-j5 --no-jobs"},
             "4 from MAX_JOBS",
             Strength::environment},
        });
}

TEST_CASE_FIXTURE(Evaluating,
                  "a rule is as strong as what it read, and leaves a typed value alone") {
  const std::string rule = "[[rules]]\nwhen = 'remote_cache'\nset = { tasks = 9 }";
  const std::string project = "[defaults]\nremote_cache = 'a'\ntasks = 2";
  check(
      "core.tasks",
      {
          {{.project = project + "\n" + rule},
           "9 from /project/gpubuild.toml:6",
           Strength::project},
          {{.user = "[defaults]\nremote_cache = 'a'\n" + rule, .project = "[defaults]\ntasks = 2"},
           "2 from /project/gpubuild.toml:2",
           Strength::project},
          {{.user = rule, .project = project, .environment = {{"GPUBUILD_REMOTE_CACHE", "b"}}},
           "9 from /user/config.toml:3, from GPUBUILD_REMOTE_CACHE",
           Strength::environment},
          {{.user = rule, .project = project, .typed = "--remote-cache c"},
           "9 from /user/config.toml:3, from --remote-cache",
           Strength::command_line},
          {{.project = rule, .typed = "--remote-cache c --tasks 6"},
           "6 from --tasks",
           Strength::command_line},
      });
  CHECK(scope_of(project + "\n" + rule).before_rules("core.tasks").value.text() == "2");
}

TEST_CASE_FIXTURE(Evaluating, "arguments add up, a path starts from its file, and off means off") {
  const std::string project = "[defaults]\ncmake_darg = ['B=2']\nprefix = 'out'\npackage = 'tgz'";
  check("core.cmake_darg",
        {
            {{.user = "[defaults]\ncmake_darg = ['A=1']", .project = project, .typed = "-DC=3"},
             "A=1;B=2;C=3 from -D",
             Strength::command_line},
            {{.project = project, .typed = "-DC=3 --no-cmake-darg"},
             "B=2 from /project/gpubuild.toml:2",
             Strength::project},
        });
  check("core.prefix",
        {{{.project = project}, "/project/out from /project/gpubuild.toml:3", Strength::project}});
  check("core.package", {
                            {{.project = project, .typed = "--no-package"},
                             " from --no-package",
                             Strength::command_line},
                            {{.typed = "--package=deb --no-package --package=zip"},
                             "zip from --package",
                             Strength::command_line},
                        });
  check("core.cache", {{{.typed = "--no-cache"}, "off from --no-cache", Strength::command_line}});
}

TEST_CASE_FIXTURE(Evaluating, "a fact is asked for once, and only when it is read") {
  preset::Scope scope = scope_of("[defaults]\naccount = '{cxx}-{cxx}'");
  CHECK(scope.text("core.partition").empty());
  CHECK(facts_read == 0);
  CHECK(scope.text("core.account") == "fact-fact");
  CHECK(facts_read == 1);
}

TEST_CASE_FIXTURE(Evaluating, "an option that reads the fact which derives from it is a circle") {
  preset::Scope scope = scope_of("[defaults]\naccount = '{cxx}'");
  const auto derive = [&] {
    scope.deriving(Fact::cxx, [&] { return scope.text("core.account"); });
  };
  CHECK(error_of(derive) == Has{"cxx -> account -> cxx"});
}

TEST_CASE_FIXTURE(Evaluating, "a list is refused where one value is wanted") {
  for (const char* text :
       {"[defaults]\nportable-paths = []", "[defaults]\nninja = ['on']", "[defaults]\njobs = [3]",
        "[defaults]\nprefix = ['a', 'b']", "[defaults]\ncache = ['off']",
        "[defaults]\naccount = []", "[options.own]\ndefault = []",
        "[[rules]]\nwhen = false\nset = { ninja = [] }", "[build]\ninstall = []"}) {
    CAPTURE(text);
    CHECK(error_of([&] { scope_of(text); }) == Has{"takes one value, not a list"});
  }
  CHECK(scope_of("[defaults]\nslice-of = ['80', '90']").text("core.slice_of") == "80;90");
  CHECK_FALSE(scope_of("[defaults]\nninja = '{ci_labels and true}'").is_true("core.ninja"));
}

TEST_CASE_FIXTURE(Evaluating, "a switch of [build] reads a word as an option does") {
  CHECK_FALSE(scope_of("[build]\ninstall = 'false'").is_true("build.install"));
  CHECK(error_of([&] { scope_of("[build]\ninstall = 'never'"); }) == Has{"neither true nor false"});
}

}  // namespace gpubuild::test
