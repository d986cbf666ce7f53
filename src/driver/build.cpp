// The steps that run the build tool: the build itself, and handing its compiles to a cluster first.
#include "gpubuild/compiler/variant.hpp"
#include "gpubuild/configure/hidden_variables.hpp"
#include "gpubuild/driver/build_output.hpp"
#include "gpubuild/driver/custom_command.hpp"
#include "gpubuild/driver/slurm/slurm.hpp"
#include "gpubuild/driver/verify.hpp"
#include "gpubuild/model/cmake/ninja_files.hpp"
#include "kernels/inspect.hpp"
#include "live_build.hpp"

namespace gpubuild::driver {
namespace {

void pass_notices_on(const LiveBuild& live, Execution& execution) {
  const Notices notices = live.scheduler() ? live.scheduler()->take_notices() : Notices();
  for (const Notice& notice : notices.all()) execution.tell(notice);
}

void run_build_tool(const settings::Settings& settings, LiveBuild& live, const ToolRun& run,
                    Execution& execution) {
  schedule::Scheduler* const scheduler = live.scheduler();
  BuildOutput output(
      [&](std::string_view line) {
        live.read(line);
        execution.say(settings.work.verbose ? line : without_launchers(line));
      },
      [&](const std::string& file) {
        return scheduler != nullptr &&
               scheduler->confirm_failure(settings.configuration.build_dir, file);
      },
      [&] { return scheduler != nullptr && scheduler->is_stopping(); });
  Execution::Options options{.on_line = [&](std::string_view line) { output.take(line); },
                             .on_tick = [&] { pass_notices_on(live, execution); },
                             .on_exit = [&] { output.flush(); },
                             .is_interactive = true,
                             .lists_every_error = settings.work.keep_going,
                             .schedules_itself = true};
  if (scheduler != nullptr)
    options.probe = [&](int64_t unfinished) { return scheduler->activity(unfinished); };
  os::Command command = live.command();
  append(command.argv, run.arguments);
  command.env = overlaid(command.env, run.environment);
  execution.execute(command, options);
}

// True if the build tool has to run once more.
bool finish_and_record(const settings::Settings& settings, LiveBuild& live, bool has_succeeded,
                       Execution& execution) {
  const Path& build_dir = settings.configuration.build_dir;
  report::Outcome& outcome = execution.outcome();
  const bool runs_again = live.finish(has_succeeded);
  outcome.timeline.title = report::describe_build(settings);
  pass_notices_on(live, execution);
  live.count_cache_results();
  if (outcome.cache.remote_failed)
    execution.warn("the remote cache failed, so the build went on without it");
  if (live.scheduler() == nullptr) builddir::remove_state(build_dir, builddir::k_timeline_file);
  report::keep_timeline(outcome, build_dir);
  return runs_again;
}

// True if the build tool has to run once more.
bool build_once(const settings::Settings& settings, const builddir::Configured& configured,
                const ToolRuns& runs, Execution& execution) {
  const Path& build_dir = settings.configuration.build_dir;
  LiveBuild live(settings, execution);
  try {
    for (const ToolRun& run : runs) run_build_tool(settings, live, run, execution);
  } catch (const std::exception& exception) {
    const bool was_stopped = as_error(exception).exit_status() == k_exit_failed &&
                             live.scheduler() != nullptr &&
                             live.scheduler()->was_cut_short(build_dir);
    try {
      finish_and_record(settings, live, false, execution);
      // A variant that fails leaves the build's own files as they were.
      if (!runs.back().environment.contains(compiler::k_variants_variable)) {
        builddir::update_state(build_dir, [&](builddir::State& state) {
          state.built = {.failed_at = link_stamp(configured)};
        });
      }
    } catch (const std::exception& other) {
      execution.say(other.what());  // on a full disk, the build's own failure is the one to report
    }
    if (was_stopped) throw Stopped();
    throw;
  }
  return finish_and_record(settings, live, true, execution);
}

// Checks the targets in what was built. Only the binaries show what a generator or a nested project
// has made.
void check_binaries(const settings::Settings& settings, const builddir::Configured& configured,
                    Execution& execution) {
  const Path& build_dir = settings.configuration.build_dir;
  // Ninja logs every command that it runs. Other tools leave no such trace.
  const std::string log = os::file_stamp(cmake::ninja_log(build_dir));
  const std::string stamp =
      log.empty()
          ? ""
          : digest(log + os::file_stamp(build_dir / "CMakeCache.txt") + link_stamp(configured));
  builddir::Built built = builddir::read_state(build_dir)->built;
  if (stamp.empty() || built.stamp != stamp) {
    const std::vector<Verdict> verdicts = verify(build_dir, configured);
    built = {stamp, found_in(verdicts), found_nowhere(verdicts, configured)};
    builddir::update_state(build_dir, [&](builddir::State& state) { state.built = built; });
    for (const Verdict& verdict : verdicts) {
      if (!verdict.ok() && settings.toolchain.backend != host::Backend::cpu)
        execution.warn(format("{} {}", verdict.file, verdict.describe()));
      if (const std::string text = verdict.size_warning(); !text.empty())
        execution.warn(format("{} {}", verdict.file, text));
    }
  }
  execution.outcome().has_read_binaries = true;
  execution.outcome().gpu_was_asked_for = settings.request.requested.gpu;
  execution.outcome().built_architectures = built.architectures;
  const bool is_whole = settings.work.targets.empty() && configured.objection.empty();
  const bool delivers_headers = configured.has_only_headers && settings.has_use_for_headers();
  if (is_whole && built.architectures.empty() && configured.doubt.size() == 2 &&
      !delivers_headers) {
    raise_objection(
        failure("what was built holds no GPU code: " + configured.doubt[0], configured.doubt[1]),
        settings, execution);
  }
  if (built.lacking.empty() || !is_whole || settings.request.requested.targets.empty()) return;
  raise_objection(
      failure(format("what was built holds {}, and no code for {}", join(built.architectures, " "),
                     join(built.lacking, " ")),
              "a custom command or a nested project has a list of its own; `gpubuild verify` "
              "names the files"),
      settings, execution);
}

}  // namespace

void run_build(const settings::Settings& settings, Execution& execution) {
  const Path& build_dir = settings.configuration.build_dir;
  // A prefix that cannot be written to is reported before the build, which may take an hour.
  if (settings.work.install) {
    const Path prefix = cmake::install_destination(build_dir, settings.configuration.destdir);
    if (const auto problem = settings::unwritable_destination(prefix)) throw Error(*problem);
  }
  const builddir::Configured configured =
      builddir::read_state(build_dir)->configured.value_or(builddir::Configured());
  const auto build = [&](const ToolRuns& runs) {
    // A generator that runs in every build would otherwise ask for one more run for ever.
    constexpr int k_most_runs = 4;
    for (int run = 1; build_once(settings, configured, runs, execution) && run < k_most_runs; ++run)
      execution.say("gpubuild: building once more, for files that a generator does not declare");
  };
  if (settings.membership.only_stages && !configured.targets_to_install.empty() &&
      settings.configuration.generator.kind != settings::Generator::Kind::other)
    return build({{configured.targets_to_install}});
  if (settings.work.builds_targets()) {
    build(ToolRuns(1));
    std::vector<Path>& libraries = execution.outcome().libraries = configured.libraries;
    std::erase_if(libraries, [](const Path& file) { return !path_exists(file); });
    check_binaries(settings, configured, execution);
  }
  if (settings.work.files.empty()) return;
  SingleFiles files{build_dir, build, execution.teller()};
  const std::vector<FileCompile> compiles =
      files.compile(settings.work.files, settings.work.file_flags);
  inspect_objects(compiles, files, settings, execution.outcome().files);
}

// The build tool is run with launchers that fail instead of compiling, so that it runs the
// generators and names every compile that is ready. Those go to the cluster. What waited for them
// is found in the next wave.
void run_distribute(const settings::Settings& settings, const Step& step, Execution& execution) {
  constexpr int k_most_waves = 8;
  const Path& build_dir = settings.configuration.build_dir;
  const Path folder = builddir::state_folder(build_dir) / "slurm";
  builddir::remove_state(build_dir, folder.filename().string());
  make_folder(folder);
  execution.perform(step.before.back());  // the context, for the cluster's nodes
  const slurm::Submitter submitter{
      with_credentials(step.command, settings),
      [&](const os::Command& command) { return execution.capture(command); }, execution.sayer(),
      execution.teller()};

  LiveBuild live(settings, execution, folder);
  bool has_succeeded = false;
  const auto run_wave = [&] {
    // Real errors show again in the build step.
    const os::Captured result = execution.capture(live.command());
    has_succeeded = result.exit.ok();
    for (const std::string_view line : lines(result.output)) live.read(line);
    live.count_cache_results();
    if (execution.outcome().cache.remote_failed) {
      live.finish(false);
      throw host_error(format("the shared cache does not answer: {}",
                              settings.cache.remote.value().printable_setting()),
                       "start it, or build without --distribute");
    }
    return !has_succeeded && slurm::submit_deferred(folder, settings, submitter) > 0;
  };
  const auto remove_secrets = [&] {
    configure::remove_with_secrets(build_dir, folder.filename().string());
  };
  try {
    for (int wave = 1; run_wave() && wave < k_most_waves;) ++wave;
  } catch (const std::exception&) {
    remove_secrets();
    throw;
  }
  remove_secrets();
  live.finish(has_succeeded);
}

}  // namespace gpubuild::driver
