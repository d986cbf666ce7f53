#include "build_steps.hpp"
#include "live_build.hpp"

namespace gpubuild::run {

void run_build_step(plan::Step step, const settings::Settings& settings, Runner& runner,
                    report::Outcome& outcome) {
  const LiveBuild live(step.command, settings, runner, outcome.cache);
  step.command = live.command;

  const auto pass_notices_on = [&] {
    const Notices notices = live.scheduler->take_notices();
    for (const Notice& notice : notices.all()) runner.tell(notice);
  };
  const auto activity = [&](int64_t unfinished) { return live.scheduler->activity(unfinished); };
  const auto conclude = [&](bool is_complete) {
    outcome.cache = live.meter.read();
    if (outcome.cache.remote_failed)
      runner.tell(
          {Notice::Level::warning, "the remote cache failed, so the build went on without it"});
    const Path file = tree::state_folder(settings.configuration.build_dir) / tree::k_timeline_file;
    if (!live.scheduler) return remove_tree(file);
    outcome.timeline = live.scheduler->finish(is_complete);
    pass_notices_on();
    outcome.timeline.title = report::describe_build(settings);
    if (!outcome.timeline.spans.empty()) write_timeline(file, outcome.timeline);
  };
  try {
    runner.run(step, live.scheduler ? Runner::Watch{pass_notices_on, activity} : Runner::Watch());
  } catch (const Error&) {
    try {
      conclude(false);
    } catch (const Error&) {
      // The step's own failure is the one to report.
    }
    throw;
  }
  conclude(true);
}

}  // namespace gpubuild::run
