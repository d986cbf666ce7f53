#include "common.hpp"
#include "gpubuild/builddir/built.hpp"
#include "gpubuild/builddir/custom_command.hpp"
#include "gpubuild/builddir/single_files.hpp"
#include "gpubuild/builddir/verify.hpp"
#include "gpubuild/config/settings/settings.hpp"
#include "gpubuild/driver/build_output.hpp"
#include "live_build.hpp"

namespace gpubuild::steps {
namespace {

class BuildStep : public Step {
public:
  explicit BuildStep(const SharedSettings& settings)
      : Step({"build", planned_build(*settings)}),
        m_settings(settings),
        m_build_dir(settings->configuration.build_dir) {}

  void run(Execution& execution) const override {
    // Better now than after an hour.
    if (m_settings->work.install) {
      const Path prefix =
          cmake::install_destination(m_build_dir, m_settings->configuration.destdir);
      if (const auto problem = settings::unwritable_destination(prefix)) throw Error(*problem);
    }
    const builddir::Configured& configured = execution.project().configured;
    const std::vector<Path>& files = m_settings->work.files;
    const std::vector<Words> runs =
        files.empty() ? std::vector<Words>(1) : builddir::runs_to_compile(m_build_dir, files);
    LiveBuild live(*m_settings, execution);
    builddir::BuildEnd end;
    try {
      for (const Words& arguments : runs) run_build_tool(live, arguments, execution, end);
    } catch (const std::exception& exception) {
      const bool was_stopped = as_error(exception).exit_status() == k_exit_failed &&
                               live.scheduler() != nullptr &&
                               live.scheduler()->was_cut_short(m_build_dir);
      try {
        record(live, execution, end);
        builddir::record_failed_build(m_build_dir, configured);
      } catch (const Error&) {
        // On a full disk, the build's own failure is the one to report.
      }
      if (was_stopped) throw Stopped();
      throw;
    }
    end.has_succeeded = true;
    record(live, execution, end);
    if (!files.empty()) return;
    std::vector<Path>& libraries = execution.outcome().libraries = configured.libraries;
    std::erase_if(libraries, [](const Path& file) { return !path_exists(file); });
    check_binaries(execution);
  }

private:
  static void pass_notices_on(const LiveBuild& live, Execution& execution) {
    const Notices notices = live.scheduler() ? live.scheduler()->take_notices() : Notices();
    for (const Notice& notice : notices.all()) execution.tell(notice);
  }

  void run_build_tool(const LiveBuild& live, const Words& arguments, Execution& execution,
                      builddir::BuildEnd& end) const {
    schedule::Scheduler* const scheduler = live.scheduler();
    BuildOutput output(
        [&](std::string_view line) {
          note_finished_target(line, end);
          execution.say(m_settings->work.verbose ? line : builddir::without_launchers(line));
        },
        [&](const std::string& file) {
          return scheduler != nullptr && scheduler->confirm_failure(m_build_dir, file);
        },
        [&] { return scheduler != nullptr && scheduler->is_stopping(); });
    Execution::Options options{.on_line = [&](std::string_view line) { output.take(line); },
                               .on_tick = [&] { pass_notices_on(live, execution); },
                               .on_exit = [&] { output.flush(); },
                               .is_interactive = true,
                               .lists_every_error = m_settings->work.keep_going,
                               .schedules_itself = true};
    if (scheduler != nullptr)
      options.probe = [&](int64_t unfinished) { return scheduler->activity(unfinished); };
    Recipe recipe{live.command()};
    append(recipe.command.argv, arguments);
    execution.execute(recipe, options);
  }

  void record(LiveBuild& live, Execution& execution, const builddir::BuildEnd& end) const {
    report::Outcome& outcome = execution.outcome();
    outcome.timeline.add(live.finish(end));
    outcome.timeline.title = report::describe_build(*m_settings);
    pass_notices_on(live, execution);
    live.count_cache_results();
    if (outcome.cache.remote_failed)
      execution.warn("the remote cache failed, so the build went on without it");
    const Path file = builddir::state_folder(m_build_dir) / builddir::k_timeline_file;
    if (live.scheduler() == nullptr) builddir::remove_state(m_build_dir, builddir::k_timeline_file);
    if (!outcome.timeline.spans.empty()) write_timeline(file, outcome.timeline);
  }

  // What a generator or a nested project has made was not known before.
  void check_binaries(Execution& execution) const {
    const builddir::Configured& configured = execution.project().configured;
    auto built = builddir::recall_built(m_build_dir, configured);
    if (!built) {
      const std::vector<builddir::Verdict> verdicts = builddir::verify(m_build_dir, configured);
      built = {builddir::found_in(verdicts), builddir::found_nowhere(verdicts, configured)};
      builddir::record_built(m_build_dir, configured, *built);
      for (const builddir::Verdict& verdict : verdicts) {
        if (!verdict.ok() && m_settings->toolchain.backend != host::Backend::cpu)
          execution.warn(format("{} {}", verdict.file, verdict.describe()));
        if (const std::string text = verdict.size_warning(); !text.empty())
          execution.warn(format("{} {}", verdict.file, text));
      }
    }
    execution.outcome().has_read_binaries = true;
    execution.outcome().gpu_was_asked_for = m_settings->request.requested.gpu;
    execution.outcome().built_architectures = built->architectures;
    const bool is_whole = m_settings->work.targets.empty() && !configured.objection;
    if (built->lacking.empty() || !is_whole || m_settings->request.requested.targets.empty())
      return;
    raise_objection(
        failure(format("what was built holds {}, and no code for {}",
                       join(built->architectures, " "), join(built->lacking, " ")),
                "a custom command or a nested project has a list of its own; `gpubuild verify` "
                "names the files"),
        *m_settings, execution);
  }

  SharedSettings m_settings;
  Path m_build_dir;
};

}  // namespace

StepPointer build_step(const SharedSettings& settings) {
  return std::make_shared<BuildStep>(settings);
}

}  // namespace gpubuild::steps
