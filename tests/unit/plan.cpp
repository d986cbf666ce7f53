#include "gpubuild/driver/plan.hpp"

#include "gpubuild/driver/actions.hpp"
#include "sandbox.hpp"

namespace gpubuild::test {
namespace {

using builddir::Reset;

settings::Settings plain_settings() {
  settings::Settings settings{.gpubuild = "/bin/gpubuild"};
  settings.configuration = {
      .source_dir = "/s",
      .build_dir = "/b",
      .generator = {settings::Generator::Kind::ninja, "Ninja", "ninja", {{"-GNinja"}}}};
  return settings;
}

// A step that is skipped stands in brackets.
std::string step_names(const driver::Plan& plan) {
  Words names;
  for (const driver::Step& step : plan.steps) {
    const std::string label = report::StepId{step.member, step.name}.label();
    names.push_back(step.skip.empty() ? label : "[" + label + "]");
  }
  return join(names, ", ");
}

}  // namespace

TEST_CASE("the plan follows from the settings and from what is stale") {
  struct Row {
    settings::Work work;
    Reset reset;
    std::string steps;
  };
  const settings::ExtraStep fetch{"fetch", "configure", true, "command", {"fetcher"}};
  const settings::ExtraStep note{"note", "build", false, "write", {"file", "line"}};
  const settings::ExtraStep look{"look", "configure", false, "command", {"ls"}};
  const std::vector<Row> rows{
      {{}, Reset::none, "[configure], build"},
      {{}, Reset::layout, "configure, build"},
      {{.configure_only = true, .install = true, .extra_steps = {look}},
       Reset::cache,
       "configure, look"},
      {{.test = true, .only_tests = true, .install = true}, Reset::none, "test"},
      {{.test = true,
        .install = true,
        .cleanup = true,
        .package_formats = {"deb"},
        .system_install = {"deb", "apt"}},
       Reset::none,
       "[configure], build, test, install, package, system-install, cleanup"},
      {{.extra_steps = {note, fetch}}, Reset::nested, "fetch, configure, build, note"},
      {{.extra_steps = {fetch}}, Reset::all, "reset, fetch, configure, build"},
      {{.dependencies = settings::Dependencies{{{"update"}, {"install"}}}},
       Reset::cache,
       "dependencies, dependencies, configure, build"},
      {{.dependencies = settings::Dependencies{{}, "all there"}},
       Reset::cache,
       "[dependencies], configure, build"}};
  for (const Row& row : rows) {
    settings::Settings settings = plain_settings();
    settings.work = row.work;
    CHECK(step_names(driver::make_plan(settings, {row.reset})) == row.steps);
  }
}

TEST_CASE("a stack's plan has every member through a phase before any begins the next") {
  driver::Plan whole;
  for (const std::string name : {"base", "skipped", "top"}) {
    settings::Settings settings = plain_settings();
    settings.membership = {.name = name, .is_needed = name == "base"};
    settings.work.install = true;
    settings.skip = name == "skipped" ? "not here" : "";
    whole.add_member(driver::make_plan(settings, {}));
  }
  CHECK(step_names(whole) == "[base: configure], base: build, base: stage, [top: configure], "
                             "top: build, base: install, top: install");
}

TEST_CASE("a reset is done once, and the preset's other generators are shown") {
  settings::Settings settings = plain_settings();
  settings.configuration.generator.choices.push_back({"-GOther"});
  CHECK(driver::plan_script(driver::make_plan(settings, {Reset::all}), false) ==
        Has{"/bin/gpubuild action prepare all /b /s\n(cd /b && cmake -S /s -B /b -GNinja)\n"
            "# if that fails: cmake -S /s -B /b -GOther\n"});
  settings.work.extra_steps = {{"fetch", "configure", true, "command", {"fetcher"}}};
  const driver::Steps steps = driver::configure_steps(settings, {Reset::all});
  CHECK(steps.front().action() == Words{"prepare", "all", "/b", "/s"});
  CHECK(steps.back().before[0] == Words{"prepare", "cache", "/b", "/s"});
}

TEST_CASE("an action's words are checked") {
  const auto error_for = [](const Words& words) {
    return error_of([&] { driver::perform(words, {}); });
  };
  CHECK(error_for({"copy", "folder"}) == Has{"FOLDER PATTERN..."});
  CHECK(error_for({"kopy"}) == Has{"did you mean 'copy'"});
  CHECK(error_for({"prepare", "most", "/b", "/s"}) == Has{"unknown reset 'most'"});
}

TEST_CASE("an exception that is no Error is our bug") {
  CHECK(std::string(as_error(std::out_of_range("a bug")).what()) == Has{"internal error: a bug"});
}

}  // namespace gpubuild::test
