#include "gpubuild/driver/plan.hpp"

#include "gpubuild/driver/project_run.hpp"
#include "sandbox.hpp"

namespace gpubuild::test {
namespace {

struct FakeRunner : steps::Runner {
  Words seen;                           // each command's program, and each action's name
  std::map<std::string, int> statuses;  // of the commands with that argument

  os::Exit run(const os::Command& command, const os::RunOptions& options) override {
    seen.push_back(command.argv[0]);
    for (const std::string& word : command.argv) {
      if (word == "bug") throw std::out_of_range("a bug");
      if (!statuses.contains(word)) continue;
      options.on_output("a.c:1:2: error: it broke\n");
      return {statuses.at(word)};
    }
    return {};
  }

  void perform(const steps::Action& action, const Say& /*say*/) override {
    seen.push_back(steps::action_words(action)[0]);
  }
};

struct FakeRun : Sandbox {
  FakeRun() {
    settings.membership.name = "p";
    settings.configuration = {
        .source_dir = dir,
        .build_dir = dir / "build",
        .generator = {settings::Generator::Kind::ninja, "Ninja", "ninja", {{}}}};
    settings.scheduling.enabled = false;
    write("build/CMakeCache.txt", format("CMAKE_INSTALL_PREFIX:PATH={}/out\n", dir));
  }

  void run_plan() {
    const auto no_server = []() -> schedule::Server& { throw failure("none"); };
    steps::ProjectState project{.refresh = [&](const auto&) { return refreshed; },
                                .outcome = outcome,
                                .review = [](const auto&) { return stack::Review(); }};
    const steps::Services services{runner, {}, false, no_server};
    run::ProjectRun run(settings, services, project);
    for (const auto phase : {plan::Phase::prepare, plan::Phase::build, plan::Phase::deliver})
      run.run(phase, [] { return false; });
  }

  Words results() const {
    Words words;
    for (const report::StepResult& result : outcome.steps)
      words.push_back(
          format("{}/{} {}", result.step.member, result.step.name, result.status_name()));
    return words;
  }

  settings::Settings settings;
  settings::Settings refreshed;
  FakeRunner runner;
  report::Outcome outcome;
};

}  // namespace

TEST_CASE_FIXTURE(FakeRun, "steps run in the plan's order, with the preset's own among them") {
  settings.work = {.test = true, .install = true, .package_formats = {"tgz"}};
  settings.work.extra_steps = {{"note", "build", false, "write", {"file", "line"}},
                               {"fetch", "configure", true, "command", {"fetcher"}}};
  run_plan();
  CHECK(runner.seen == Words{"fetcher", "prepare", "cmake", "ninja", "write", "ctest", "installing",
                             "cmake", "prune", "remove", "cpack", "publish"});
  runner.seen.clear();
  settings.work = {};
  run_plan();
  CHECK(runner.seen == Words{"ninja"});
}

TEST_CASE_FIXTURE(FakeRun, "a failed step ends the run, after the preset's other choices") {
  settings.work.install = true;
  settings.configuration.generator.choices = {{"-Gfirst"}, {"-Gsecond"}};
  runner.statuses = {{"-Gfirst", 1}, {"ninja", 2}};
  CHECK(error_of([&] { run_plan(); }) == Has{"(exit status 2)\n  a.c:1:2: error: it broke"});
  CHECK(runner.seen == Words{"prepare", "cmake", "prepare", "cmake", "ninja"});
  CHECK(results() == Words{"p/configure ok", "p/build failed"});
}

TEST_CASE_FIXTURE(FakeRun, "after dependencies are installed, the rest is planned anew") {
  refreshed = settings;
  refreshed.work.dependencies = {{}, "all there"};
  refreshed.configuration.generator.program = "new-ninja";
  settings.work.dependencies = {{{"update"}, {"install"}}};
  run_plan();
  CHECK(runner.seen == Words{"update", "install", "prepare", "cmake", "new-ninja"});
}

TEST_CASE_FIXTURE(FakeRun, "an exception that is no Error is our bug, and its step has failed") {
  settings.work.targets = {"bug"};
  try {
    run_plan();
  } catch (const std::exception& exception) {
    outcome.error = as_error(exception);
  }
  const Json json = report::outcome_json(outcome);
  CHECK(json["error"].get<std::string>() == Has{"internal error: a bug"});
  CHECK(results().back() == "p/build failed");
}

TEST_CASE_FIXTURE(FakeRun, "each action of a plan is read back from the words that show it") {
  settings.work = {.install = true,
                   .cleanup = true,
                   .package_formats = {"deb"},
                   .system_install = {"deb", "apt", "install"}};
  size_t count = 0;
  for (const plan::Node& node : plan::make_plan(settings, {builddir::Reset::all, "", true}).nodes) {
    const steps::Recipe& recipe = node.step->listing().recipe;
    for (const auto* actions : {&recipe.before, &recipe.after}) {
      for (const steps::Action& action : *actions) {
        const Words words = steps::action_words(action);
        CHECK(steps::action_words(steps::parse_action(words)) == words);
        ++count;
      }
    }
  }
  CHECK(count == 8);
  CHECK(error_of([] { steps::parse_action({"copy", "folder"}); }) == Has{"FOLDER PATTERN..."});
}

}  // namespace gpubuild::test
