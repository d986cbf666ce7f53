#include "gpubuild/driver/plan.hpp"

#include "gpubuild/configure/configure.hpp"
#include "step_commands.hpp"

namespace gpubuild::driver {
namespace {

using settings::Settings;

Step action_step(const Settings& settings, const std::string& name, const Action& action,
                 const Path& cwd, Step::Kind kind = Step::Kind::action) {
  return {name, kind, {with({settings.gpubuild.generic_string(), "action"}, action), cwd}};
}

// Collects the steps of one project, with the preset's own around them.
class Planner {
public:
  Planner(const Settings& settings, Phase phase) : m_settings(settings), m_phase(phase) {}

  void begin(Phase phase) { m_phase = phase; }
  const Steps& steps() const { return m_steps; }

  void add_alone(Step step) {
    step.phase = m_phase;
    step.member = m_settings.membership.name;
    m_steps.push_back(std::move(step));
  }

  void add_extras(const std::string& anchor, bool before) {
    for (const settings::ExtraStep& extra : m_settings.work.extra_steps) {
      if (extra.anchor != anchor || extra.runs_before != before) continue;
      add_alone(extra.kind == "command"
                    ? Step{.name = extra.name,
                           .command = {extra.arguments, extra.cwd,
                                       m_settings.configuration.environment_changes()}}
                    : action_step(m_settings, extra.name, with({extra.kind}, extra.arguments),
                                  extra.cwd));
    }
  }

  void add(const Step& step) {
    add_extras(step.name, true);
    add_alone(step);
    add_extras(step.name, false);
  }

private:
  const Settings& m_settings;
  Phase m_phase;
  Steps m_steps;
};

Action prepare_action(const Settings& settings, builddir::Reset reset) {
  return {"prepare", name_in(names_for(reset), reset),
          settings.configuration.build_dir.generic_string(),
          settings.configuration.source_dir.generic_string()};
}

Step build_step(const Settings& settings) {
  const settings::Configuration& configuration = settings.configuration;
  const std::string build_dir = configuration.build_dir.generic_string();
  Step step{"build",
            Step::Kind::build,
            build_command(settings, settings.jobs, settings.work.keep_going),
            {Action{"refresh", build_dir},
             Action{"write", compiler::context_file(build_dir).generic_string(),
                    context_text(planned_context(settings))}}};
  // Only the configure tells which objects those sources have.
  if (!settings.work.files.empty() && !settings.work.builds_targets()) {
    Action compile{"compile", build_dir, configuration.generator.program};
    for (const Path& file : settings.work.files) compile.push_back(file.generic_string());
    if (const Words& flags = settings.work.file_flags; !flags.empty())
      append(compile, with({"--"}, flags));
    step.command.argv = action_step(settings, {}, compile, {}).command.argv;
  }
  return step;
}

Step distribute_step(const Settings& settings) {
  Step step = build_step(settings);
  step.name = "distribute";
  step.kind = Step::Kind::distribute;
  step.command.argv = with({"sbatch", "--parsable", "--wait", "--export=ALL", "--output=/dev/null"},
                           settings.distribution.value().sbatch_options);
  return step;
}

Step stage_step(const Settings& settings) {
  const settings::Configuration& configuration = settings.configuration;
  Action action{"stage", configuration.build_dir.generic_string(), configuration.program("cmake")};
  if (!build_type_option(settings, "").empty()) action.push_back(configuration.build_type);
  return action_step(settings, "stage", action, configuration.build_dir, Step::Kind::stage);
}

// When pasted from a dry run, this step copies every file. CMake alone would miss an edit within a
// second of the last install.
Step install_step(const Settings& settings) {
  const settings::Configuration& configuration = settings.configuration;
  Step step{"install", Step::Kind::install,
            in_build_dir(settings, with({configuration.program("cmake"), "--install",
                                         configuration.build_dir.generic_string()},
                                        build_type_option(settings, "--config")))};
  step.command.env["CMAKE_INSTALL_ALWAYS"] = "1";
  if (!configuration.destdir.empty()) step.command.env["DESTDIR"] = configuration.destdir;
  return step;
}

}  // namespace

Steps dependency_steps(const Settings& settings) {
  const auto& dependencies = settings.work.dependencies;
  if (!dependencies || settings.work.only_tests) return {};
  Planner planner(settings, Phase::prepare);
  Step step{
      .name = "dependencies",
      .command = {{}, settings.configuration.source_dir, {{"DEBIAN_FRONTEND", "noninteractive"}}}};
  for (const Words& argv : dependencies->commands) {
    step.command.argv = argv;
    step.reason = shell_join(argv);  // the user should see what runs as root
    planner.add_alone(step);
  }
  step.skip = dependencies->otherwise;
  if (dependencies->commands.empty()) planner.add_alone(step);
  return planner.steps();
}

Steps configure_steps(const Settings& settings, const builddir::Actions& actions) {
  using builddir::Reset;
  if (settings.work.only_tests) return {};
  Planner planner(settings, Phase::build);
  Reset reset = actions.reset;
  // The reset comes before a preset's step that prepares the configure, or it would remove what
  // that step has made.
  const auto readies_configure = [](const settings::ExtraStep& extra) {
    return extra.anchor == "configure" && extra.runs_before;
  };
  if (reset > Reset::nested && find_where(settings.work.extra_steps, readies_configure)) {
    Step step = action_step(settings, "reset", prepare_action(settings, reset),
                            settings.configuration.source_dir, Step::Kind::reset);
    step.reason = actions.reason;
    planner.add_alone(step);
    reset = Reset::cache;
  }
  planner.add_extras("configure", true);

  const std::vector<os::Command> commands = configure::cmake_commands(settings);
  Step step{.name = "configure",
            .kind = Step::Kind::configure,
            .command = commands.at(0),
            .reason = actions.reason};
  for (size_t at = 1; at < commands.size(); ++at) step.alternatives.push_back(commands[at].argv);
  if (reset == Reset::none) {
    step.skip = "up to date";
  } else {
    const Path answers =
        builddir::state_folder(settings.configuration.build_dir) / builddir::k_answers_folder;
    if (settings.work.reconfigure) step.before.push_back({"remove", answers.generic_string()});
    step.before.push_back(prepare_action(settings, reset));
  }
  planner.add_alone(step);
  return planner.steps();
}

Steps build_steps(const Settings& settings) {
  const settings::Work& work = settings.work;
  const std::string build_dir = settings.configuration.build_dir.generic_string();
  const Path& source_dir = settings.configuration.source_dir;
  Planner planner(settings, work.only_tests ? Phase::deliver : Phase::build);
  if (work.only_tests) {
    planner.add(test_step(settings));
    return planner.steps();
  }
  planner.add_extras("configure", false);
  if (work.configure_only) return planner.steps();
  if (settings.distribution) planner.add_alone(distribute_step(settings));
  planner.add(build_step(settings));
  if (settings.membership.is_needed) planner.add_alone(stage_step(settings));

  planner.begin(Phase::deliver);
  if (work.test) planner.add(test_step(settings));
  if (work.install) planner.add(install_step(settings));
  if (!work.package_formats.empty()) planner.add(package_step(settings));
  if (!work.system_install.empty()) {
    planner.add(action_step(settings, "system-install",
                            with({"system-install", build_dir}, work.system_install), source_dir));
  }
  if (work.cleanup) {
    planner.add(action_step(settings, "cleanup", with({"cleanup", build_dir}, work.intermediates),
                            source_dir));
  }
  return planner.steps();
}

Plan make_plan(const Settings& settings, const builddir::Actions& actions) {
  Plan plan{report::overview_of(settings), settings.gpubuild, dependency_steps(settings)};
  append(plan.steps, configure_steps(settings, actions));
  append(plan.steps, build_steps(settings));
  for (Step& step : plan.steps) {
    if (!settings.skip.empty()) step.skip = settings.skip;
  }
  return plan;
}

void Plan::add_member(const Plan& member) {
  overview.add_member(member.overview);
  gpubuild = member.gpubuild;
  const auto runs = [](const Step& step) { return step.skip.empty(); };
  if (find_where(member.steps, runs) || find_named(member.steps, "build") == nullptr)
    append(steps, member.steps);
  std::stable_sort(steps.begin(), steps.end(),
                   [](const Step& a, const Step& b) { return a.phase < b.phase; });
}

}  // namespace gpubuild::driver
