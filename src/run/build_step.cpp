#include "gpubuild/run/build_step.hpp"

#include "cache_meter.hpp"
#include "gpubuild/host/limits.hpp"
#include "gpubuild/launch/variables.hpp"
#include "gpubuild/os/socket.hpp"
#include "gpubuild/os/system.hpp"
#include "gpubuild/util/units.hpp"
#include "slurm.hpp"

namespace gpubuild::run {
namespace {

using settings::Generator;

// How many jobs wait beside the running ones. More find the long ones earlier, and each costs a
// launcher and a shell. Make runs CMake twice for each job before it waits, so it gets fewer.
constexpr int k_ninja_lookahead = 192;
constexpr int k_make_lookahead = 32;

int64_t default_budget() {
  const int64_t available = host::available_memory(os::environment());
  return available -
         std::clamp(available / 10, std::min(available / 4, 512 * k_mebibyte), 4 * k_gibibyte);
}

std::unique_ptr<schedule::Scheduler> start_scheduler(const settings::Settings& settings,
                                                     Runner& runner) {
  const settings::Configuration& configuration = settings.configuration;
  const settings::Scheduling& scheduling = settings.scheduling;
  // A gpubuild inside another's build has its launchers ask the outer one.
  const bool is_nested = os::environment().contains(schedule::k_scheduler_variable);
  if (!scheduling.enabled || is_nested || !os::has_local_sockets() ||
      configuration.generator.kind == Generator::Kind::other)
    return nullptr;
  try {
    if (!path_exists(tree::state_folder(configuration.build_dir) / tree::k_launchers_marker)) {
      throw failure("the project replaces CMAKE_PROJECT_INCLUDE_BEFORE");
    }
    return schedule::Scheduler::start({.cores = scheduling.cores,
                                       .budget =
                                           [&] {
                                             return scheduling.memory.value_or(0) > 0
                                                        ? *scheduling.memory
                                                        : default_budget();
                                           },
                                       .build_dir = configuration.build_dir,
                                       .history_file = scheduling.history_file});
  } catch (const Error& error) {
    runner.tell(
        {Notice::Level::warning, format("building with a plain -j{}, without the scheduler: {}",
                                        settings.jobs, error.what())});
    return nullptr;
  }
}

// The plan's job count is safe to paste; only here is it widened.
void put_under_scheduler(os::Command& command, const settings::Settings& settings,
                         const Path& socket_file) {
  const bool is_ninja = settings.configuration.generator.kind == Generator::Kind::ninja;
  command.argv[1] =
      format("-j{}", settings.scheduling.cores + (is_ninja ? k_ninja_lookahead : k_make_lookahead));
  command.env[schedule::k_scheduler_variable] = socket_file.string();
  command.env[launch::k_parallel_flag_variable] = settings.toolchain.parallel_flag;

  // A nested build gets the safe job count, and if it is CMake's, the launcher too.
  command.env["CMAKE_BUILD_PARALLEL_LEVEL"] = std::to_string(settings.jobs);
  command.env["GPUBUILD_NESTED_MAKEFLAGS"] = format("-j{}", settings.jobs);
  for (const char* language : {"C", "CXX", "CUDA", "HIP"}) {
    const std::string name = format("CMAKE_{}_COMPILER_LAUNCHER", language);
    if (!os::environment().contains(name))
      command.env.emplace(name, format("{};launch", settings.gpubuild));
  }
}

// The plan has the address without its password.
os::Command with_credentials(os::Command command, const settings::Settings& settings) {
  if (settings.cache.remote)
    command.env[launch::k_remote_variable] = settings.cache.remote->secret_setting();
  return command;
}

// For `matrix`. Only a build that compiled everything tells what an architecture costs.
void record_processor_costs(const settings::Settings& settings,
                            const schedule::Timeline& timeline) {
  const gpu::Targets& targets = settings.architectures.targets;
  if (targets.empty() || timeline.spans.empty() ||
      timeline.count(schedule::Ending::hit) + timeline.count(schedule::Ending::failed) > 0 ||
      timeline.count(schedule::Ending::done) * 3 <
          schedule::read_history(settings.scheduling.history_file).size() * 2) {
    return;
  }
  double seconds = 0;
  for (const schedule::Span& span : timeline.spans)
    seconds += span.ending == schedule::Ending::done ? span.seconds * span.threads : 0;
  schedule::History news;
  for (const gpu::Target& target : targets) {
    news[schedule::processor_entry(target.processor)] = {
        seconds / static_cast<double>(gpu::cmake_names(targets).size())};
  }
  update_history(settings.scheduling.history_file, news);
}

}  // namespace

// The build tool is run with launchers that fail instead of compiling, so that it runs the
// generators and names every compile that is ready. What waited for those is found in the next
// wave.
void run_distribute_step(const plan::Step& step, const plan::Step& build,
                         const settings::Settings& settings, Runner& runner,
                         report::Outcome& outcome) {
  constexpr int k_most_waves = 4;
  const Path folder = tree::state_folder(settings.configuration.build_dir) / "slurm";
  runner.run_as(step, [&] {
    remove_tree(folder);
    make_folder(folder);
    os::Command scout = with_credentials(build.command, settings);
    scout.argv.emplace_back(settings.configuration.generator.kind == Generator::Kind::ninja ? "-k0"
                                                                                            : "-k");
    scout.env[launch::k_defer_variable] = folder.string();
    const CacheMeter meter(settings, scout, {});
    const auto scheduler = start_scheduler(settings, runner);
    if (scheduler) put_under_scheduler(scout, settings, scheduler->socket_file());
    for (int wave = 0; wave < k_most_waves; ++wave) {
      // Real errors show again in the build step.
      const os::Exit exit = os::run(
          scout, {.on_output = [](std::string_view) {}, .on_tick = [&] { runner.tick({}); }});
      outcome.cache = meter.read();
      if (outcome.cache.remote_failed) {
        throw host_error(format("the shared cache does not answer: {}",
                                settings.cache.remote->printable_setting()),
                         "start it, or build without --distribute");
      }
      if (exit.ok() ||
          submit_deferred(folder, with_credentials(step.command, settings), settings, runner) == 0)
        break;
    }
    if (scheduler) scheduler->finish();
  });
}

void run_build_step(const plan::Step& step, const settings::Settings& settings, Runner& runner,
                    report::Outcome& outcome) {
  plan::Step live = step;
  live.command = with_credentials(step.command, settings);
  const CacheMeter meter(settings, live.command, outcome.cache);
  const auto scheduler = start_scheduler(settings, runner);
  if (scheduler) put_under_scheduler(live.command, settings, scheduler->socket_file());

  const auto pass_notices_on = [&] {
    const Notices notices = scheduler->take_notices();
    for (const Notice& notice : notices.all()) runner.tell(notice);
  };
  const auto conclude = [&] {
    outcome.cache = meter.read();
    if (outcome.cache.remote_failed)
      runner.tell(
          {Notice::Level::warning, "the remote cache failed, so the build went on without it"});
    const Path file = tree::state_folder(settings.configuration.build_dir) / tree::k_timeline_file;
    if (!scheduler) return remove_tree(file);
    outcome.timeline = scheduler->finish();
    pass_notices_on();
    outcome.timeline.title = report::describe_build(settings);
    if (!outcome.timeline.spans.empty()) write_timeline(file, outcome.timeline);
  };
  try {
    runner.run(live, scheduler ? Runner::Watch{pass_notices_on,
                                               [&](int64_t unfinished) {
                                                 return scheduler->activity(unfinished);
                                               }}
                               : Runner::Watch());
  } catch (const Error&) {
    try {
      conclude();
    } catch (const Error&) {
      // The step's own failure is the one to report.
    }
    throw;
  }
  conclude();
  record_processor_costs(settings, outcome.timeline);
}

}  // namespace gpubuild::run
