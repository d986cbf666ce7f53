// The build tool is run with launchers that fail instead of compiling, so that it runs the
// generators and names every compile that is ready. Those go to the cluster. What waited for them
// is found in the next wave.
#include "common.hpp"
#include "gpubuild/driver/slurm/slurm.hpp"
#include "live_build.hpp"

namespace gpubuild::steps {
namespace {

constexpr int k_most_waves = 8;

Listing distribute_listing(const settings::Settings& settings) {
  Listing listing{
      .name = "distribute", .recipe = planned_build(settings), .kind = std::string(k_slurm)};
  listing.recipe.after.clear();
  listing.recipe.command.argv =
      with({"sbatch", "--parsable", "--wait", "--export=ALL", "--output=/dev/null"},
           settings.distribution.value().sbatch_options);
  return listing;
}

class DistributeStep : public Step {
public:
  explicit DistributeStep(const SharedSettings& settings)
      : Step(distribute_listing(*settings)), m_settings(settings) {}

  void run(Execution& execution) const override {
    const Path& build_dir = m_settings->configuration.build_dir;
    const Path folder = builddir::state_folder(build_dir) / "slurm";
    builddir::remove_state(build_dir, folder.filename().string());
    make_folder(folder);
    for (const Action& action : listing().recipe.before) execution.perform(action);
    const slurm::Submitter submitter{
        with_credentials(listing().recipe.command, *m_settings),
        [&](const os::Command& command) { return execution.capture(command); },
        [&](std::string_view line) { execution.say(line); },
        [&](const Notice& notice) { execution.tell(notice); }};

    LiveBuild live(*m_settings, execution, folder);
    builddir::BuildEnd end;
    for (int wave = 0; wave < k_most_waves; ++wave) {
      // Real errors show again in the build step.
      const os::Captured answer = execution.capture(live.command());
      end.has_succeeded = answer.exit.ok();
      for (const std::string_view line : lines(answer.output)) note_finished_target(line, end);
      live.count_cache_results();
      if (execution.outcome().cache.remote_failed) {
        throw host_error(format("the shared cache does not answer: {}",
                                m_settings->cache.remote.value().printable_setting()),
                         "start it, or build without --distribute");
      }
      if (end.has_succeeded || slurm::submit_deferred(folder, *m_settings, submitter) == 0) break;
    }
    live.finish(end);
  }

private:
  SharedSettings m_settings;
};

}  // namespace

StepPointer distribute_step(const SharedSettings& settings) {
  return std::make_shared<DistributeStep>(settings);
}

}  // namespace gpubuild::steps
