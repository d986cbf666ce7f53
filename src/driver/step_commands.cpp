#include "step_commands.hpp"

#include "gpubuild/base/secrets.hpp"
#include "gpubuild/compiler/store.hpp"
#include "gpubuild/configure/hidden_variables.hpp"
#include "gpubuild/driver/package/publish.hpp"
#include "gpubuild/driver/testing/gpus.hpp"
#include "gpubuild/driver/testing/results.hpp"
#include "gpubuild/model/cmake/listfile.hpp"

namespace gpubuild::driver {
namespace {

// An argument with a secret goes through the environment, since the list is a file.
Words test_list(const settings::Settings& settings, Environment& environment) {
  Words lines;
  for (Words argv : settings.work.testing.programs) {
    const Path program = absolute_from(settings.configuration.build_dir, argv[0]);
    append(argv, settings.work.testing.arguments);
    argv[0] = program.filename().string();
    const std::string name = cmake::quoted(join(redacted_arguments(argv), " "));
    argv[0] = program.generic_string();
    for (size_t at = 0; at < argv.size(); ++at) {
      const bool is_secret = at > 0 && redacted_argument(argv[at]) != argv[at];
      const std::string variable = format("GPUBUILD_SECRET_{}_{}", lines.size(), at);
      if (is_secret) environment[variable] = argv[at];
      argv[at] = is_secret ? format("\"$ENV{{{}}}\"", variable) : cmake::quoted(argv[at]);
    }
    append(lines, {format("add_test({} {})", name, join(argv, " ")),
                   format("set_tests_properties({} PROPERTIES WORKING_DIRECTORY {})", name,
                          cmake::quoted(program.parent_path().generic_string()))});
  }
  return lines;
}

// The GPUs that can run what was built, which leaves out integrated graphics; else all. They are of
// one vendor. None if the user has given CTest a resource file.
testing::TestGpus gpus_for_tests(const settings::Settings& settings) {
  const settings::Testing& testing = settings.work.testing;
  const auto names_file = [](const std::string& word) {
    return word.starts_with("--resource-spec-file");
  };
  if (testing.devices.empty() || testing.has_resource_file ||
      (testing.programs.empty() && find_where(testing.arguments, names_file)))
    return {};
  const auto is_fit = [&](const host::Device& device) {
    return can_run(device.target, settings.architectures.targets);
  };
  const host::Device* fit = find_where(testing.devices, is_fit);
  const gpu::Vendor vendor = (fit != nullptr ? *fit : testing.devices[0]).target.vendor;
  testing::TestGpus gpus{vendor == gpu::Vendor::amd ? "HIP_VISIBLE_DEVICES"
                                                    : "CUDA_VISIBLE_DEVICES"};
  int count = 0;
  for (const host::Device& device : testing.devices) {
    if (device.target.vendor != vendor) continue;
    const int number = count++;
    if (fit != nullptr && !is_fit(device)) continue;
    gpus.ids.push_back(device.id);
    gpus.numbers.push_back(std::to_string(number));
  }
  return gpus;
}

std::string manifest_facts(const settings::Settings& settings) {
  const settings::Configuration& configuration = settings.configuration;
  const std::string state = builddir::state_folder(configuration.build_dir).generic_string();
  Json facts{{"preset", settings.preset},
             {"backend", backend_name(settings.toolchain.backend)},
             {"toolchain_version", settings.toolchain.version},
             {"architectures", settings.architectures.names()},
             {"build_type", configuration.build_type},
             {"options", Json::object()}};
  if (const gpu::Targets& whole = settings.architectures.slice_of; !whole.empty())
    facts["slice_of"] = gpu::target_names(whole);
  if (!settings.work.package_suffix.empty()) facts["suffix"] = settings.work.package_suffix;
  for (const settings::Variable& variable : configuration.variables) {
    if (!variable.name.starts_with("GPUBUILD_") && !has_text(variable.value, state))
      facts["options"][variable.name] = redacted_value(variable.name, variable.value);
  }
  return json_line(facts);
}

}  // namespace

os::Command in_build_dir(const settings::Settings& settings, Words argv) {
  return {std::move(argv), settings.configuration.build_dir,
          settings.configuration.environment_changes()};
}

Words build_type_option(const settings::Settings& settings, const char* option) {
  return settings.configuration.generator.kind == settings::Generator::Kind::other
             ? Words{option, settings.configuration.build_type}
             : Words();
}

// The build tool is run directly: `cmake --build` would add 10 ms to a build with nothing to do.
os::Command build_command(const settings::Settings& settings, int jobs, bool keeps_going) {
  const settings::Configuration& configuration = settings.configuration;
  using Tool = settings::Generator::Kind;
  const Tool tool = configuration.generator.kind;
  Words argv{configuration.generator.program, format("-j{}", jobs)};
  if (tool == Tool::other) {
    argv =
        with({configuration.program("cmake"), "--build", ".", "--parallel", std::to_string(jobs)},
             build_type_option(settings, "--config"));
  } else if (keeps_going) {
    argv.emplace_back(tool == Tool::ninja ? "-k0" : "-k");
  }
  if (settings.work.verbose) argv.emplace_back(tool == Tool::make ? "VERBOSE=1" : "--verbose");
  if (tool == Tool::other && !settings.work.targets.empty()) argv.emplace_back("--target");
  os::Command command = in_build_dir(settings, with(argv, settings.work.targets));

  command.env[compiler::k_context_variable] =
      compiler::context_file(configuration.build_dir).generic_string();
  if (const Path& file = configuration.nested_toolchain_file; !file.empty())
    command.env.emplace("CMAKE_TOOLCHAIN_FILE", file.generic_string());
  if (settings.cache.remote && !settings.cache.program.empty())
    command.env[compiler::k_remote_variable] = settings.cache.remote->printable_setting();
  return command;
}

os::Command with_credentials(os::Command command, const settings::Settings& settings) {
  if (settings.cache.remote)
    command.env[compiler::k_remote_variable] = settings.cache.remote->secret_setting();
  command.env = overlaid(command.env, configure::hidden_values(settings.configuration));
  return command;
}

// The folders are given even without a cache of ours: a user's own launcher may be one, and needs
// the same care.
compiler::Context planned_context(const settings::Settings& settings) {
  compiler::Context context = builddir::context_for_objects(settings);
  context.cache = settings.cache.program;
  context.cache_is_old = settings.cache.is_old;
  context.is_per_gpu = settings.scheduling.is_per_gpu;
  if (settings.cache.is_audited)
    context.audit_folder = builddir::state_folder(context.build_dir) / "audit";
  return context;
}

// CTest runs the preset's clients too, from a list of its own.
Path test_dir(const settings::Settings& settings) {
  const Path& build_dir = settings.configuration.build_dir;
  return settings.work.testing.programs.empty() ? build_dir
                                                : builddir::state_folder(build_dir) / "tests";
}

Step test_step(const settings::Settings& settings) {
  const settings::Testing& testing = settings.work.testing;
  const bool is_member = !settings.membership.name.empty();
  Step step{"test", Step::Kind::test,
            in_build_dir(settings, {settings.configuration.program("ctest"), "--output-on-failure",
                                    is_member ? "--no-tests=ignore" : "--no-tests=error"})};
  Words& argv = step.command.argv;
  step.command.cwd = test_dir(settings);
  if (!testing.programs.empty())
    step.before = {with({"write", (test_dir(settings) / "CTestTestfile.cmake").generic_string()},
                        test_list(settings, step.command.env))};

  const bool has_own_jobs = settings.jobs_origin.strength >= preset::Strength::environment;
  const testing::TestGpus gpus = gpus_for_tests(settings);
  const int slots = testing.per_gpu * static_cast<int>(gpus.ids.size());
  if (testing.cmake_preset.empty() || has_own_jobs || slots > 0)
    append(argv,
           {"--parallel", std::to_string(slots > 0 && !has_own_jobs ? slots : settings.jobs)});
  append(argv, {"--output-junit",
                (settings.configuration.build_dir / testing::k_results_file).generic_string()});
  append(argv, build_type_option(settings, "-C"));
  if (testing.timeout > 0) append(argv, {"--timeout", std::to_string(testing.timeout)});
  if (!testing.cmake_preset.empty()) {
    append(argv,
           {"--preset", testing.cmake_preset, "--test-dir", step.command.cwd.generic_string()});
    step.command.cwd = testing.presets_folder;
  }
  if (testing.programs.empty()) append(argv, testing.arguments);
  if (!gpus.ids.empty()) {
    argv = with({settings.gpubuild.generic_string(), "action", "share-gpus",
                 test_dir(settings).generic_string(), gpus.variable + "=" + join(gpus.ids, ","),
                 join(gpus.numbers, ","), std::to_string(testing.per_gpu)},
                argv);
  }
  if (!testing.set.empty()) step.reason = "the set " + testing.set;
  return step;
}

Step package_step(const settings::Settings& settings) {
  const settings::Configuration& configuration = settings.configuration;
  const Words argv =
      with({configuration.program("cpack"), "-G", upper(join(settings.work.package_formats, ";")),
            "--config", configuration.our_file("cpack").generic_string()},
           build_type_option(settings, "-C"));
  Step step{"package",
            Step::Kind::package,
            in_build_dir(settings, argv),
            {Action{"remove", package::made_folder(configuration.build_dir).generic_string()}},
            {{"publish", configuration.build_dir.generic_string(), configuration.program("cmake"),
              manifest_facts(settings)}}};
  step.command.env = overlaid(step.command.env, configure::hidden_values(configuration));
  if (const std::string& suffix = settings.work.package_suffix; !suffix.empty())
    step.command.env["GPUBUILD_PACKAGE_SUFFIX"] = package::name_suffix(suffix);
  return step;
}

}  // namespace gpubuild::driver
