#include "reset.hpp"

#include "common.hpp"
#include "gpubuild/base/units.hpp"
#include "gpubuild/builddir/loss.hpp"

namespace gpubuild::steps {
namespace {

void warn_of_loss(const builddir::Loss& loss, const std::string& reason, bool can_be_saved,
                  Execution& execution) {
  constexpr double k_seconds_worth_a_word = 60;
  constexpr std::chrono::seconds k_time_to_interrupt(10);
  if (loss.seconds < k_seconds_worth_a_word) return;
  const bool waits = can_be_saved && execution.services().is_on_terminal;
  execution.warn(format(
      "throwing away {}, about {} of compiling: {}{}", counted(loss.files, "file"),
      format_whole_duration(loss.seconds), reason,
      waits ? format("\n  Ctrl-C within {} seconds keeps them", k_time_to_interrupt.count()) : ""));
  if (waits) os::sleep(k_time_to_interrupt);
}

class ResetStep : public Step {
public:
  ResetStep(const SharedSettings& settings, const builddir::Staleness& staleness,
            const action::Prepare& prepare)
      : Step({.name = "reset",
              .recipe = {{action_argv(settings->gpubuild, prepare), prepare.source_dir}},
              .reason = staleness.reason,
              .kind = action_words(prepare)[0]}),
        m_settings(settings),
        m_staleness(staleness),
        m_prepare(prepare) {}

  void run(Execution& execution) const override {
    warn_of_reset(*m_settings, m_staleness, execution);
    execution.perform(m_prepare);
  }

private:
  SharedSettings m_settings;
  builddir::Staleness m_staleness;
  action::Prepare m_prepare;
};

}  // namespace

void warn_of_reset(const settings::Settings& settings, const builddir::Staleness& staleness,
                   Execution& execution) {
  if (staleness.reset < builddir::Reset::links || staleness.reset == builddir::Reset::all) return;
  warn_of_loss(builddir::loss_by_reset(settings.configuration.build_dir, staleness.reset,
                                       settings.scheduling.history_file),
               staleness.reason, true, execution);
}

// For Make, the objects are out of date as soon as CMake has written other flags.
void warn_of_new_commands(const settings::Settings& settings, const std::string& reason,
                          Execution& execution) {
  const settings::Configuration& configuration = settings.configuration;
  warn_of_loss(
      builddir::loss_by_new_commands(configuration.build_dir, settings.scheduling.history_file),
      reason, configuration.generator.kind == settings::Generator::Kind::ninja, execution);
}

StepPointer reset_step(const SharedSettings& settings, const builddir::Staleness& staleness) {
  const settings::Configuration& configuration = settings->configuration;
  return std::make_shared<ResetStep>(
      settings, staleness,
      action::Prepare{staleness.reset, configuration.build_dir, configuration.source_dir});
}

}  // namespace gpubuild::steps
