#include "gpubuild/plan/plan.hpp"

#include "gpubuild/launch/variables.hpp"

namespace gpubuild::plan {
namespace {

using settings::Generator;

class Planner {
public:
  explicit Planner(const settings::Settings& settings)
      : m_settings(settings),
        m_configuration(settings.configuration),
        m_work(settings.work),
        m_build_dir(m_configuration.build_dir.generic_string()) {}

  std::vector<Step> steps(const tree::Staleness& staleness) const {
    std::vector<Step> steps{configure(staleness), build()};
    if (m_work.install) steps.push_back(install());
    if (m_work.package) steps.push_back(command("package", {"cpack"}));
    return steps;
  }

private:
  Step command(std::string name, Words argv) const {
    return {.name = std::move(name),
            .command = {std::move(argv), m_build_dir, m_configuration.environment_changes()}};
  }

  Words action(const std::string& kind, const Words& arguments) const {
    Words argv{m_settings.gpubuild.generic_string(), "action", kind};
    append(argv, arguments);
    return argv;
  }

  Step configure(const tree::Staleness& staleness) const {
    Words argv{"cmake",
               "-S",
               m_configuration.source_dir.generic_string(),
               "-B",
               m_build_dir,
               "-G",
               m_configuration.generator.name};
    for (const settings::Variable& variable : m_configuration.variables)
      argv.push_back(variable.argument());
    append(argv, m_configuration.arguments);
    Step step = command("configure", argv);
    if (staleness.reset == tree::Reset::none) {
      step.skip = "up to date";
    } else {
      step.reason = staleness.reason;
      step.before = {action("prepare", {reset_name(staleness.reset), m_build_dir,
                                        m_configuration.source_dir.generic_string()})};
    }
    return step;
  }

  // The build tool is run directly: `cmake --build` would add 10 ms to a build with nothing to do.
  Step build() const {
    const Generator& generator = m_configuration.generator;
    Words argv{generator.program, format("-j{}", m_settings.jobs)};
    if (generator.kind == Generator::Kind::other) {
      argv = {"cmake",
              "--build",
              ".",
              "--config",
              m_configuration.build_type,
              "--parallel",
              std::to_string(m_settings.jobs)};
    }
    if (m_work.verbose)
      argv.emplace_back(generator.kind == Generator::Kind::make ? "VERBOSE=1" : "--verbose");
    if (generator.kind == Generator::Kind::other && !m_work.targets.empty())
      argv.emplace_back("--target");
    append(argv, m_work.targets);
    Step step = command("build", argv);
    // A cache that the user chained gets the same care, so the place is always given.
    step.command.env[launch::k_place_variable] =
        (tree::state_folder(m_build_dir) / tree::k_place_file).generic_string();
    if (const settings::Cache& cache = m_settings.cache; !cache.program.empty()) {
      step.command.env[launch::k_cache_variable] = cache.program.generic_string();
      if (cache.is_old) step.command.env[launch::k_old_cache_variable] = "1";
    }
    return step;
  }

  Step install() const {
    Words argv{"cmake", "--install", m_build_dir};
    if (m_configuration.generator.kind == Generator::Kind::other)
      append(argv, {"--config", m_configuration.build_type});
    return command("install", argv);
  }

  const settings::Settings& m_settings;
  const settings::Configuration& m_configuration;
  const settings::Work& m_work;
  std::string m_build_dir;
};

}  // namespace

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
