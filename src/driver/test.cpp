#include "common.hpp"
#include "gpubuild/builddir/remover.hpp"
#include "gpubuild/driver/testing/gpus.hpp"
#include "gpubuild/driver/testing/results.hpp"
#include "gpubuild/model/gpu/target.hpp"

namespace gpubuild::steps {
namespace {

Path junit_file(const settings::Settings& settings) {
  return settings.configuration.build_dir / testing::k_results_file;
}

// CTest runs the preset's clients too, from a list of its own.
Path test_dir(const settings::Settings& settings) {
  const Path& build_dir = settings.configuration.build_dir;
  return settings.work.testing.programs.empty() ? build_dir
                                                : builddir::state_folder(build_dir) / "tests";
}

Words test_list(const settings::Settings& settings) {
  Words lines;
  for (Words argv : settings.work.testing.programs) {
    const Path program = absolute_from(settings.configuration.build_dir, argv[0]);
    append(argv, settings.work.testing.arguments);
    const std::string name =
        join(with({program.filename().string()}, {argv.begin() + 1, argv.end()}), " ");
    argv[0] = program.generic_string();
    append(lines, {format("add_test([=[{}]=] [=[{}]=])", name, join(argv, "]=] [=[")),
                   format("set_tests_properties([=[{}]=] PROPERTIES WORKING_DIRECTORY [=[{}]=])",
                          name, program.parent_path())});
  }
  return lines;
}

// Those that can run what was built, which leaves out a processor's own graphics; else all. They
// are of one vendor.
std::vector<host::Device> devices_for_tests(const settings::Settings& settings) {
  std::vector<host::Device> devices = settings.work.testing.devices;
  const auto is_unfit = [&](const host::Device& device) {
    return !can_run(device.target, settings.architectures.targets);
  };
  if (!std::all_of(devices.begin(), devices.end(), is_unfit)) std::erase_if(devices, is_unfit);
  std::erase_if(devices, [vendor = devices.at(0).target.vendor](const host::Device& device) {
    return device.target.vendor != vendor;
  });
  return devices;
}

// Returns the number of slots.
int share_out(const settings::Settings& settings, Recipe& recipe) {
  const settings::Testing& testing = settings.work.testing;
  const std::vector<host::Device> devices = devices_for_tests(settings);
  Words ids;
  for (const host::Device& device : devices) ids.push_back(device.id);
  const bool is_amd = devices[0].target.vendor == gpu::Vendor::amd;
  recipe.before.emplace_back(action::ShareGpus{
      test_dir(settings), format("{}_VISIBLE_DEVICES={}", is_amd ? "HIP" : "CUDA", join(ids, ",")),
      std::to_string(testing.per_gpu)});
  os::Command& ctest = recipe.command;
  ctest.env = overlaid(ctest.env, testing.environment);
  ctest.env[testing::k_starter_variable] = settings.gpubuild.generic_string();
  append(ctest.argv,
         {"--resource-spec-file", testing::resource_file(test_dir(settings)).generic_string()});
  return testing.per_gpu * static_cast<int>(ids.size());
}

Recipe test_recipe(const settings::Settings& settings) {
  const settings::Testing& testing = settings.work.testing;
  const bool is_member = !settings.membership.name.empty();
  Recipe recipe{
      in_build_dir(settings, {settings.configuration.program("ctest"), "--output-on-failure",
                              is_member ? "--no-tests=ignore" : "--no-tests=error"})};
  Words& argv = recipe.command.argv;
  recipe.command.cwd = test_dir(settings);
  if (!testing.programs.empty())
    recipe.before = {
        action::Write{test_dir(settings) / "CTestTestfile.cmake", test_list(settings)}};

  const bool has_own_jobs = settings.jobs_origin.strength >= preset::Strength::environment;
  const int slots = testing.per_gpu > 0 ? share_out(settings, recipe) : 0;
  if (testing.cmake_preset.empty() || has_own_jobs || slots > 0)
    append(argv,
           {"--parallel", std::to_string(slots > 0 && !has_own_jobs ? slots : settings.jobs)});
  append(argv, {"--output-junit", junit_file(settings).generic_string()});
  append(argv, build_type_option(settings, "-C"));
  if (testing.timeout > 0) append(argv, {"--timeout", std::to_string(testing.timeout)});
  if (!testing.cmake_preset.empty()) {
    append(argv,
           {"--preset", testing.cmake_preset, "--test-dir", recipe.command.cwd.generic_string()});
    recipe.command.cwd = testing.presets_folder;
  }
  if (testing.programs.empty()) append(argv, testing.arguments);
  return recipe;
}

class TestStep : public Step {
public:
  explicit TestStep(const settings::Settings& settings)
      : Step({"test", test_recipe(settings),
              settings.work.testing.set.empty() ? "" : "the set " + settings.work.testing.set}),
        m_folder(test_dir(settings)),
        m_results(junit_file(settings)) {}

  void run(Execution& execution) const override {
    constexpr size_t k_most_named = 10;
    execution.outcome().test_results = m_results;
    builddir::Remover(m_results.parent_path()).remove_own(m_results);
    try {
      execution.execute(listing().recipe);
    } catch (const Error& error) {
      const Words cases = testing::complete_results(m_folder, m_results);
      if (has_text(error.what(), "No tests were found"))
        throw failure(error.what(), "build the tests, as with -c, or change the filter");
      if (cases.empty() || error.exit_status() != k_exit_failed) throw;
      throw failure(format("{}\n  GoogleTest's cases: {}\n  test results: {}", error.what(),
                           first_few(cases, k_most_named), m_results));
    }
    testing::complete_results(m_folder, m_results);
  }

private:
  Path m_folder;
  Path m_results;
};

}  // namespace

StepPointer test_step(const SharedSettings& settings) {
  return std::make_shared<TestStep>(*settings);
}

}  // namespace gpubuild::steps
