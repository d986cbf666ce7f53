// Which tests run, and on which GPUs.
#include "gpubuild/base/shell_words.hpp"
#include "gpubuild/config/settings/choosers.hpp"
#include "gpubuild/model/cmake/presets.hpp"

namespace gpubuild::settings {
namespace {

bool is_same_set(const std::string& a, const std::string& b) {
  return lower(preset::option_name(a)) == lower(preset::option_name(b));
}

// CTest's arguments for a test set. A list has one in each item; a string is split as by a shell.
Words set_arguments(Scope& scope, const std::string& name) {
  Words arguments;
  for (const preset::Layer& layer : scope.preset().layers) {
    const preset::Assignment* set = find_named(layer.test_sets, name);
    if (set == nullptr) continue;
    const preset::Value value = scope.evaluate(*set, layer).value;
    // CTest would ignore the option that a no-break space is stuck to, and run every test.
    if (has_text(value.text(), "\xc2\xa0")) {
      throw usage_error(format("the test set '{}' holds a no-break space", name),
                        "replace it with a plain one")
          .at(set->place);
    }
    arguments = set->value.name == preset::k_make_list
                    ? value.list()
                    : at_place(set->place, [&] { return shell_split(value.text()); });
  }
  return arguments;
}

// A test preset runs in its configure preset's folder, whatever CTest is told.
Words usable_test_presets(Scope& scope, const Path& folder, const Path& build_dir) {
  const std::string name = scope.text("core.cmake_preset");
  if (name.empty()) return {};
  const Path own = cmake::read_configure_preset(folder, name, scope.environment()).binary_dir;
  return !own.empty() && real_path(own) != real_path(build_dir)
             ? Words()
             : cmake::test_presets_of(folder, name, scope.environment());
}

void choose_set(Scope& scope, const Words& cmake_presets, bool is_in_stack, Testing& testing) {
  const Setting& asked = scope.get("core.test_set");
  const std::string by_label = test_set_named_by(scope, scope.list("core.ci_labels"));
  const std::string name = asked.is_given() || by_label.empty() ? asked.value.text() : by_label;
  const Words names = scope.preset().test_set_names();
  if (!cmake_presets.empty()) testing.cmake_preset = cmake_presets[0];
  if (name.empty()) return;
  if (const auto* own =
          find_where(names, [&](const auto& one) { return is_same_set(one, name); })) {
    testing.set = *own;
    testing.arguments = set_arguments(scope, *own);
  } else if (contains(cmake_presets, name)) {
    testing.cmake_preset = name;
  } else if (const Words known = with(names, cmake_presets); !known.empty() || !is_in_stack) {
    throw usage_error(
        format("there is no test set '{}'", name),
        known.empty() ? "name some under [test_sets] in gpubuild.toml" : did_you_mean(name, known))
        .at(asked.origin.text);
  }
}

int count_up_to(const Setting& setting, int64_t most) {
  const int64_t count = setting.value.is_true() ? setting.value.number() : 0;
  if (count > most)
    throw usage_error(format("{} is too large", count), format("give {} at most", most))
        .at(setting.origin.text);
  return static_cast<int>(count);
}

// Tests may run where the backend could not be told, so the other vendor is tried too.
void choose_devices(Scope& scope, host::Host& host, host::Backend backend, Testing& testing) {
  using gpu::Vendor;
  std::vector<host::FailedProbe> failures;
  for (const Vendor vendor : backend == host::Backend::cuda
                                 ? std::array{Vendor::nvidia, Vendor::amd}
                                 : std::array{Vendor::amd, Vendor::nvidia}) {
    append(testing.devices, host.gpus(vendor).devices);
    append(failures, host.gpus(vendor).failed_probes);
  }
  if (!testing.devices.empty()) return;
  const Setting& asked = scope.get("core.tests_per_gpu");
  if (std::exchange(testing.per_gpu, 0) > 0 && asked.is_given()) {
    testing.problem = host_error(host::no_gpu_error(failures).what(),
                                 "test on a machine with a GPU, or leave --tests-per-gpu out")
                          .at(asked.origin.text);
  }
}

}  // namespace

std::string test_set_named_by(Scope& scope, const Words& labels) {
  std::string found;
  for (const std::string& name : scope.preset().test_set_names()) {
    if (find_where(labels, [&](const auto& label) { return is_same_set(label, name); }))
      found = name;
  }
  return found;
}

Testing choose_testing(Scope& scope, host::Host& host, const Build& build,
                       const Path& presets_folder) {
  constexpr int64_t k_most_per_gpu = 256;
  constexpr int64_t k_longest_timeout = 10'000'000;
  Testing testing{.presets_folder = presets_folder,
                  .timeout = count_up_to(scope.get("core.test_timeout"), k_longest_timeout),
                  .per_gpu = count_up_to(scope.get("core.tests_per_gpu"), k_most_per_gpu)};
  const Words cmake_presets = usable_test_presets(scope, presets_folder, build.build_dir);
  for (const std::string& line : cmake_presets.empty() ? scope.list("build.tests") : Words()) {
    if (Words argv = shell_split(line); !argv.empty()) testing.programs.push_back(std::move(argv));
  }
  choose_set(scope, cmake_presets, !build.membership.name.empty(), testing);
  choose_devices(scope, host, build.backend.backend, testing);
  testing.has_resource_file =
      !testing.cmake_preset.empty() &&
      cmake::names_resource_file(presets_folder, testing.cmake_preset, scope.environment());
  return testing;
}

}  // namespace gpubuild::settings
