#include "gpubuild/builddir/stage.hpp"

#include "common.hpp"
#include "gpubuild/base/files.hpp"
#include "gpubuild/base/os/system.hpp"
#include "gpubuild/model/cmake/packages.hpp"

namespace gpubuild::steps {
namespace {

class StageStep : public Step {
public:
  StageStep(const settings::Settings& settings, const action::Stage& action)
      : Step({.name = "stage",
              .recipe = {{action_argv(settings.gpubuild, action), action.build_dir}},
              .kind = action_words(action)[0]}),
        m_action(action) {}

  bool is_needed(Execution& /*execution*/) const override {
    return !builddir::is_stage_current(m_action.build_dir);
  }

  void run(Execution& execution) const override {
    execution.perform(m_action);
    warn_of_loaders_path(execution);
  }

private:
  // The loader looks there before it follows a program's RUNPATH.
  void warn_of_loaders_path(Execution& execution) const {
    for (const Path& library : glob(builddir::stage_of(m_action.build_dir) / "lib*" / "*.so*")) {
      for (const Path& folder : os::search_path(lookup(os::environment(), "LD_LIBRARY_PATH"))) {
        const Path other = folder / library.filename();
        if (!is_file(other) || real_path(other) == real_path(library)) continue;
        return execution.warn(format("a program that you start will load {}, not this member; take "
                                     "{} out of LD_LIBRARY_PATH",
                                     other, folder));
      }
    }
  }

  action::Stage m_action;
};

}  // namespace

StepPointer stage_step(const SharedSettings& settings) {
  const settings::Configuration& configuration = settings->configuration;
  const Words option = build_type_option(*settings, "");
  return std::make_shared<StageStep>(
      *settings, action::Stage{configuration.build_dir, configuration.program("cmake"),
                               option.empty() ? "" : option.back()});
}

}  // namespace gpubuild::steps
