#include "common.hpp"

namespace gpubuild::steps {
namespace {

Path junit_file(const settings::Settings& settings) {
  return settings.configuration.build_dir / "test-results.xml";
}

Words test_list(const settings::Settings& settings) {
  Words lines;
  for (Words argv : settings.work.test_programs) {
    const Path program = absolute_from(settings.configuration.build_dir, argv[0]);
    const std::string name =
        join(with({program.filename().string()}, {argv.begin() + 1, argv.end()}), " ");
    argv[0] = program.generic_string();
    append(lines, {format("add_test([=[{}]=] [=[{}]=])", name, join(argv, "]=] [=[")),
                   format("set_tests_properties([=[{}]=] PROPERTIES WORKING_DIRECTORY [=[{}]=])",
                          name, program.parent_path())});
  }
  return lines;
}

Recipe test_recipe(const settings::Settings& settings) {
  Recipe recipe{
      in_build_dir(settings, with({settings.configuration.program("ctest"), "--output-on-failure",
                                   "--no-tests=error", "--parallel", std::to_string(settings.jobs),
                                   "--output-junit", junit_file(settings).generic_string()},
                                  build_type_option(settings, "-C")))};
  if (settings.work.test_programs.empty()) return recipe;
  // CTest runs the preset's clients too, from a list of its own.
  recipe.command.cwd = tree::state_folder(settings.configuration.build_dir) / "tests";
  recipe.before = {action::Write{recipe.command.cwd / "CTestTestfile.cmake", test_list(settings)}};
  return recipe;
}

class TestStep : public Step {
public:
  explicit TestStep(const settings::Settings& settings)
      : Step({"test", test_recipe(settings)}), m_results(junit_file(settings)) {}

  void run(Execution& execution) const override {
    execution.outcome().test_results = m_results;
    execution.execute(listing().recipe);
  }

private:
  Path m_results;
};

}  // namespace

StepPointer test_step(const SharedSettings& settings) {
  return std::make_shared<TestStep>(*settings);
}

}  // namespace gpubuild::steps
