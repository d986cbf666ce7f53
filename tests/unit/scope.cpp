#include "gpubuild/config/preset/scope.hpp"

#include "gpubuild/config/preset/load.hpp"
#include "sandbox.hpp"

namespace gpubuild::test {
namespace {

using preset::Fact;

// Every fact is "fact".
struct Evaluating : Sandbox, preset::Facts {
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

  preset::Scope scope_of(const std::string& file) {
    write("gpubuild.toml", file);
    loaded = preset::load_preset({.source_dir = dir});
    return {loaded, given, env, dir, *this};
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

TEST_CASE_FIXTURE(Evaluating, "a file yields to the environment, and that to the command line") {
  const std::string file = "[defaults]\njobs = 2\n[[rules]]\nwhen = 'jobs'\nset = { tasks = 3 }";
  CHECK(scope_of(file).text("core.jobs") == "2");
  CHECK(scope_of(file).before_rules("core.tasks").value.text() == "16");
  CHECK(scope_of(file).text("core.tasks") == "3");
  env["MAX_JOBS"] = "4";
  CHECK(scope_of(file).text("core.jobs") == "4");
  given["core.jobs"] = {int64_t{5}, {preset::Strength::command_line, "-j"}};
  CHECK(scope_of(file).text("core.jobs") == "5");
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

}  // namespace gpubuild::test
