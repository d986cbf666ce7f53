#include "gpubuild/builddir/install.hpp"

#include "common.hpp"

namespace gpubuild::steps {
namespace {

Recipe install_recipe(const settings::Settings& settings) {
  const settings::Configuration& configuration = settings.configuration;
  Recipe recipe{in_build_dir(settings, with({configuration.program("cmake"), "--install",
                                             configuration.build_dir.generic_string()},
                                            build_type_option(settings, "--config")))};
  if (!configuration.destdir.empty()) recipe.command.env["DESTDIR"] = configuration.destdir;
  recipe.before = {action::BeginInstall{configuration.build_dir, configuration.destdir}};
  recipe.after = {
      action::Prune{configuration.build_dir, configuration.build_root, configuration.destdir}};
  return recipe;
}

class InstallStep : public Step {
public:
  explicit InstallStep(const settings::Settings& settings)
      : Step({"install", install_recipe(settings)}),
        m_build_dir(settings.configuration.build_dir),
        m_destdir(settings.configuration.destdir) {}

  void run(Execution& execution) const override {
    try {
      execution.execute(listing().recipe);
    } catch (const Error&) {
      builddir::restore_installed_times(m_build_dir);
      throw;
    }
    execution.outcome().installed_in = {cmake::install_destination(m_build_dir, m_destdir)};
  }

private:
  Path m_build_dir;
  std::string m_destdir;
};

}  // namespace

StepPointer install_step(const SharedSettings& settings) {
  return std::make_shared<InstallStep>(*settings);
}

}  // namespace gpubuild::steps
