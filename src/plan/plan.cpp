#include "gpubuild/plan/plan.hpp"

#include "gpubuild/launch/variables.hpp"
#include "gpubuild/util/json.hpp"
#include "gpubuild/util/shell_words.hpp"

namespace gpubuild::plan {
namespace {

using settings::Generator;

class Planner {
public:
  explicit Planner(const settings::Settings& settings)
      : m_settings(settings),
        m_configuration(settings.configuration),
        m_work(settings.work),
        m_build_dir(m_configuration.build_dir.generic_string()),
        m_state(tree::state_folder(m_build_dir)) {}

  std::vector<Step> steps(const tree::Staleness& staleness) {
    if (m_work.dependencies) add_dependencies(*m_work.dependencies);
    if (staleness.build_was_killed) m_steps.push_back(recover());
    add(configure(staleness));
    if (m_settings.distribution) m_steps.push_back(distribute());
    add(build());
    if (m_work.test) add(test());
    if (m_work.install) add(install());
    if (!m_work.package_formats.empty()) add(package());
    if (!m_work.system_install.empty())
      add(action_step("system-install", "system-install",
                      with({m_build_dir}, m_work.system_install)));
    if (m_work.cleanup)
      add(action_step("cleanup", "cleanup", with({m_build_dir}, m_work.intermediates)));
    for (Step& step : m_steps) {
      if (!m_settings.skip.empty()) step.skip = m_settings.skip;
    }
    return m_steps;
  }

private:
  static Words with(Words words, const Words& more) {
    append(words, more);
    return words;
  }

  Step command(std::string name, Words argv) const {
    return {.name = std::move(name),
            .command = {std::move(argv), m_build_dir, m_configuration.environment_changes()}};
  }

  Words action(const std::string& kind, const Words& arguments) const {
    return with({m_settings.gpubuild.generic_string(), "action", kind}, arguments);
  }

  Step action_step(const std::string& name, const std::string& kind, const Words& arguments) const {
    return {.name = name,
            .kind = kind,
            .command = {action(kind, arguments), m_configuration.source_dir}};
  }

  // With the preset's own steps around it.
  void add(const Step& step) {
    const auto add_extras = [&](bool before) {
      for (const settings::ExtraStep& extra : m_work.extra_steps) {
        if (extra.anchor != step.name || extra.runs_before != before) continue;
        m_steps.push_back(extra.kind == k_command
                              ? command(extra.name, extra.arguments)
                              : action_step(extra.name, extra.kind, extra.arguments));
        m_steps.back().command.cwd = extra.cwd;
      }
    };
    add_extras(true);
    m_steps.push_back(step);
    add_extras(false);
  }

  void add_dependencies(const settings::Dependencies& dependencies) {
    Step step{.name = "dependencies",
              .command = {{}, m_configuration.source_dir, {{"DEBIAN_FRONTEND", "noninteractive"}}}};
    for (const Words& argv : dependencies.commands) {
      step.command.argv = argv;
      step.reason = shell_join(argv);  // the user should see what runs as root
      m_steps.push_back(step);
    }
    if (dependencies.commands.empty())
      m_steps.push_back(
          {.name = step.name, .command = step.command, .skip = dependencies.otherwise});
  }

  Step recover() const {
    Step step = action_step("recover", "discard", {m_build_dir});
    step.reason = "the last build was killed, so what it made is made again";
    return step;
  }

  Step configure(const tree::Staleness& staleness) const {
    const std::string source_dir = m_configuration.source_dir.generic_string();
    const auto with_generator = [&](const Words& generator) {
      Words argv =
          with({m_configuration.program("cmake"), "-S", source_dir, "-B", m_build_dir}, generator);
      for (const settings::Variable& variable : m_configuration.variables)
        argv.push_back(variable.argument());
      return with(argv, m_configuration.arguments);
    };
    const std::vector<Words>& choices = m_configuration.generator.choices;
    Step step = command("configure", with_generator(choices[0]));
    std::transform(choices.begin() + 1, choices.end(), std::back_inserter(step.alternatives),
                   with_generator);
    if (staleness.reset == tree::Reset::none) {
      step.skip = "up to date";
    } else {
      step.reason = staleness.reason;
      step.before = {action("prepare", {reset_name(staleness.reset), m_build_dir, source_dir})};
    }
    return step;
  }

  // Generators such as Visual Studio's hold every build type at once.
  Words build_type_option(const char* option) const {
    return m_configuration.generator.kind == Generator::Kind::other
               ? Words{option, m_configuration.build_type}
               : Words();
  }

  // The build tool is run directly: `cmake --build` would add 10 ms to a build with nothing to do.
  Step build() const {
    const Generator& generator = m_configuration.generator;
    Words argv{generator.program, format("-j{}", m_settings.jobs)};
    if (generator.kind == Generator::Kind::other) {
      argv = with({m_configuration.program("cmake"), "--build", ".", "--parallel",
                   std::to_string(m_settings.jobs)},
                  build_type_option("--config"));
    }
    if (m_work.verbose)
      argv.emplace_back(generator.kind == Generator::Kind::make ? "VERBOSE=1" : "--verbose");
    if (generator.kind == Generator::Kind::other && !m_work.targets.empty())
      argv.emplace_back("--target");
    Step step = command("build", with(argv, m_work.targets));

    // A cache that the user chained gets the same care, so the place is always given.
    Environment& env = step.command.env;
    env[launch::k_place_variable] = (m_state / tree::k_place_file).generic_string();
    if (const Path& file = m_configuration.nested_toolchain_file; !file.empty())
      env.emplace("CMAKE_TOOLCHAIN_FILE", file.generic_string());
    if (const settings::Cache& cache = m_settings.cache; !cache.program.empty()) {
      env[launch::k_cache_variable] = cache.program.generic_string();
      if (cache.is_old) env[launch::k_old_cache_variable] = "1";
      if (cache.remote) env[launch::k_remote_variable] = cache.remote->printable_setting();
    }
    return step;
  }

  Step distribute() const {
    Step step = build();
    step.name = "distribute";
    step.kind = k_slurm;
    step.command.argv =
        with({"sbatch", "--parsable", "--wait", "--export=ALL", "--output=/dev/null"},
             m_settings.distribution->sbatch_options);
    return step;
  }

  Step test() const {
    Step step =
        command("test", with({m_configuration.program("ctest"), "--output-on-failure",
                              "--no-tests=error", "--parallel", std::to_string(m_settings.jobs),
                              "--output-junit", format("{}/{}", m_build_dir, k_junit_file)},
                             build_type_option("-C")));
    if (m_work.test_programs.empty()) return step;
    // CTest runs the preset's clients too, from a list of its own.
    step.command.cwd = m_state / "tests";
    Words file_and_lines{(step.command.cwd / "CTestTestfile.cmake").generic_string()};
    for (Words argv : m_work.test_programs) {
      const Path program = absolute_from(m_build_dir, argv[0]);
      const std::string name =
          join(with({program.filename().string()}, {argv.begin() + 1, argv.end()}), " ");
      argv[0] = program.generic_string();
      append(file_and_lines,
             {format("add_test([=[{}]=] [=[{}]=])", name, join(argv, "]=] [=[")),
              format("set_tests_properties([=[{}]=] PROPERTIES WORKING_DIRECTORY [=[{}]=])", name,
                     program.parent_path())});
    }
    step.before = {action("write", file_and_lines)};
    return step;
  }

  Step install() const {
    Step step =
        command("install", with({m_configuration.program("cmake"), "--install", m_build_dir},
                                build_type_option("--config")));
    if (!m_configuration.destdir.empty()) step.command.env["DESTDIR"] = m_configuration.destdir;
    step.after = {action("prune", {m_build_dir, m_configuration.build_root.generic_string(),
                                   m_configuration.destdir})};
    return step;
  }

  // CPack works in a folder of its own, and only finished packages are moved out of it.
  Step package() const {
    const std::string workshop = (m_state / "packaging").generic_string();
    Step step = command(
        "package",
        with({m_configuration.program("cpack"), "-G", upper(join(m_work.package_formats, ";")),
              "--config", (m_state / "cmake/cpack.cmake").generic_string(), "-B", workshop},
             build_type_option("-C")));
    Json facts{{"preset", m_settings.preset},
               {"backend", backend_name(m_settings.toolchain.backend)},
               {"toolchain_version", m_settings.toolchain.version},
               {"architectures", m_settings.architectures.names()},
               {"build_type", m_configuration.build_type},
               {"options", Json::object()}};
    for (const settings::Variable& variable : m_configuration.variables) {
      if (!variable.name.starts_with("GPUBUILD_") &&
          !has_text(variable.value, m_state.generic_string()))
        facts["options"][variable.name] = variable.value;
    }
    step.before = {action("remove", {workshop})};
    step.after = {action(
        "publish", {workshop, m_build_dir, m_configuration.program("cmake"), json_line(facts)})};
    return step;
  }

  const settings::Settings& m_settings;
  const settings::Configuration& m_configuration;
  const settings::Work& m_work;
  std::string m_build_dir;
  Path m_state;
  std::vector<Step> m_steps;
};

}  // namespace

Step configure_step(const settings::Settings& settings, const tree::Staleness& staleness) {
  const Plan plan = make_plan(settings, staleness);
  return *find_named(plan.steps, "configure");
}

Plan make_plan(const settings::Settings& settings, const tree::Staleness& staleness) {
  return {.preset = settings.preset,
          .backend = backend_name(settings.toolchain.backend),
          .architectures = settings.architectures.names(),
          .jobs = settings.jobs,
          .source_dir = settings.configuration.source_dir,
          .build_dir = settings.configuration.build_dir,
          .steps = Planner(settings).steps(staleness)};
}

}  // namespace gpubuild::plan
