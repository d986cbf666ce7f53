#include "build_steps.hpp"
#include "gpubuild/launch/variables.hpp"
#include "live_build.hpp"
#include "slurm.hpp"

namespace gpubuild::run {

// The build tool is run with launchers that fail instead of compiling, so that it runs the
// generators and names every compile that is ready. What waited for those is found in the next
// wave.
void run_distribute_step(const plan::Step& step, const plan::Step& build,
                         const settings::Settings& settings, Runner& runner,
                         report::Outcome& outcome) {
  constexpr int k_most_waves = 4;
  const Path folder = tree::state_folder(settings.configuration.build_dir) / "slurm";
  const bool is_ninja = settings.configuration.generator.kind == settings::Generator::Kind::ninja;
  runner.run_as(step, [&] {
    remove_tree(folder);
    make_folder(folder);
    LiveBuild scout(build.command, settings, runner, {});
    scout.command.argv.emplace_back(is_ninja ? "-k0" : "-k");
    scout.command.env[launch::k_defer_variable] = folder.string();
    for (int wave = 0; wave < k_most_waves; ++wave) {
      // Real errors show again in the build step.
      const os::Exit exit = os::run(scout.command, {.on_output = [](std::string_view) {},
                                                    .on_tick = [&] { runner.tick({}); }});
      outcome.cache = scout.meter.read();
      if (outcome.cache.remote_failed) {
        throw host_error(format("the shared cache does not answer: {}",
                                settings.cache.remote->printable_setting()),
                         "start it, or build without --distribute");
      }
      if (exit.ok() ||
          submit_deferred(folder, with_credentials(step.command, settings), settings, runner) == 0)
        break;
    }
    if (scout.scheduler) scout.scheduler->finish(false);
  });
}

}  // namespace gpubuild::run
