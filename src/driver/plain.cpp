// The steps that are one command or one action, and leave no record.
#include "common.hpp"
#include "gpubuild/base/shell_words.hpp"

namespace gpubuild::steps {
namespace {

class CommandStep : public Step {
public:
  using Step::Step;
  void run(Execution& execution) const override { execution.execute(listing().recipe); }
};

class ActionStep : public Step {
public:
  ActionStep(const settings::Settings& settings, const std::string& name, const Action& action,
             const Path& cwd, const std::string& reason = {})
      : Step({.name = name,
              .recipe = {{action_argv(settings.gpubuild, action), cwd}},
              .reason = reason,
              .kind = action_words(action)[0]}),
        m_action(action) {}

  void run(Execution& execution) const override { execution.perform(m_action); }

private:
  Action m_action;
};

// What it installs may be a toolchain.
class LastDependencyStep : public Step {
public:
  LastDependencyStep(Listing listing, SharedSettings settings)
      : Step(std::move(listing)), m_settings(std::move(settings)) {}

  void run(Execution& execution) const override {
    execution.execute(listing().recipe);
    execution.project().new_settings = execution.project().refresh(m_settings->findings);
  }

private:
  SharedSettings m_settings;
};

}  // namespace

std::vector<StepPointer> dependency_steps(const SharedSettings& settings) {
  const settings::Dependencies& dependencies = settings->work.dependencies.value();
  Listing listing{
      "dependencies",
      {{{}, settings->configuration.source_dir, {{"DEBIAN_FRONTEND", "noninteractive"}}}}};
  if (dependencies.commands.empty()) {
    listing.skip = dependencies.otherwise;
    return {std::make_shared<CommandStep>(listing)};
  }
  std::vector<StepPointer> steps;
  for (const Words& argv : dependencies.commands) {
    listing.recipe.command.argv = argv;
    listing.reason = shell_join(argv);  // the user should see what runs as root
    if (&argv == &dependencies.commands.back()) {
      steps.push_back(std::make_shared<LastDependencyStep>(listing, settings));
    } else {
      steps.push_back(std::make_shared<CommandStep>(listing));
    }
  }
  return steps;
}

StepPointer recover_step(const SharedSettings& settings) {
  const settings::Configuration& configuration = settings->configuration;
  return std::make_shared<ActionStep>(
      *settings, "recover", action::Discard{configuration.build_dir}, configuration.source_dir,
      "the last build was killed, so what it made is made again");
}

StepPointer system_install_step(const SharedSettings& settings) {
  const Words& words = settings->work.system_install;
  const action::SystemInstall action{
      settings->configuration.build_dir, words[0], {words.begin() + 1, words.end()}};
  return std::make_shared<ActionStep>(*settings, "system-install", action,
                                      settings->configuration.source_dir);
}

StepPointer cleanup_step(const SharedSettings& settings) {
  const action::CleanUp action{settings->configuration.build_dir, settings->work.intermediates};
  return std::make_shared<ActionStep>(*settings, "cleanup", action,
                                      settings->configuration.source_dir);
}

StepPointer preset_step(const SharedSettings& settings, const settings::ExtraStep& extra) {
  if (extra.kind != k_command) {
    return std::make_shared<ActionStep>(
        *settings, extra.name, parse_action(with({extra.kind}, extra.arguments)), extra.cwd);
  }
  os::Command command = in_build_dir(*settings, extra.arguments);
  command.cwd = extra.cwd;
  return std::make_shared<CommandStep>(Listing{extra.name, {command}});
}

}  // namespace gpubuild::steps
