// Runs the command of `exec` under the scheduler, keeps its records, and judges its targets.
#include "gpubuild/base/os/process_tree.hpp"
#include "gpubuild/base/secrets.hpp"
#include "gpubuild/compiler/context.hpp"
#include "gpubuild/driver/exec/exec.hpp"
#include "gpubuild/driver/plan.hpp"
#include "gpubuild/model/gpu/target_spec.hpp"
#include "gpubuild/schedule/server.hpp"

namespace gpubuild::exec {
namespace {

// An unlimited `make -j` starts all its compiles at once, and each holds a descriptor.
constexpr int64_t k_descriptors_for_waiting_jobs = 1 << 16;

// The scheduler of this run, or that of a gpubuild around it.
class RunScheduler {
public:
  RunScheduler(const settings::Settings& settings, compiler::Context& context)
      : m_context(context) {
    context.run_folder = m_folder.path();
    context.socket_file = compiler::outer_scheduler();
    context.takes_turns = !context.socket_file.empty() || settings.scheduling.enabled;
    if (!context.socket_file.empty()) return;
    m_server.emplace(settings.scheduling.cores, settings.scheduling.memory);
    context.socket_file = m_server->socket_file();
    // What follows a failed compile is the command's to decide.
    m_server->scheduler().begin_build({.build_dir = context.build_dir,
                                       .history_file = settings.scheduling.history_file,
                                       .keeps_going = true,
                                       .has_cache = !context.cache.empty(),
                                       .is_scheduled = context.takes_turns});
  }

  void pass_notices_on(const Streams& streams) {
    const Notices notices = m_server ? m_server->scheduler().take_notices() : Notices();
    for (const Notice& notice : notices.all()) streams.tell(notice);
  }

  void finish(bool has_succeeded, report::Outcome& outcome) {
    const Path& build_dir = m_context.build_dir;
    if (!m_server) {
      outcome.cache = schedule::Client(m_context.socket_file).cache_figures(build_dir);
      return;
    }
    outcome.timeline = m_server->scheduler().finish_build(build_dir, has_succeeded);
    outcome.cache = m_server->scheduler().take_cache_figures(build_dir);
  }

private:
  const compiler::Context& m_context;
  os::PrivateFolder m_folder;
  std::optional<schedule::Server> m_server;
};

// The command may have compiled only a few files, so one target that is there is enough.
void judge_targets(const settings::Settings& settings, const gpu::Targets& held,
                   const Streams& streams) {
  const gpu::Targets& wanted = settings.architectures.targets;
  const gpu::Targets missing = gpu::not_running(wanted, held);
  if (missing.empty()) return;
  if (held.empty()) {
    return streams.tell(
        {Notice::Level::warning,
         format("no GPU code was seen, so nothing shows that the command built for {}; if it "
                "compiled any, have it name the GPU compiler without a folder, or through NVCC, "
                "HIPCC, CUDA_HOME or ROCM_PATH",
                gpu::describe_targets(wanted))});
  }
  const std::string text = format("the command compiled for {}, and not for {}",
                                  gpu::describe_targets(held), gpu::describe_targets(missing));
  if (missing.size() < wanted.size() || !settings.work.checks_targets)
    return streams.tell({Notice::Level::warning, text});
  throw failure(
      text, "its build does not read the variables that -a sets, so give it the list in its own "
            "way too; --no-target-check goes on regardless");
}

void warn_of_mirrored_outputs(const Path& run_folder, const Path& store, const Streams& streams) {
  const Words outputs = split(read_file(run_folder / k_mirrored_outputs_file).value_or(""), "\n");
  if (outputs.empty()) return;
  streams.tell({Notice::Level::warning,
                format("a path below {} has got into {}, and works only while that folder is "
                       "there; the build wrote it into a header or another input, so remove that "
                       "file and have it written without exec",
                       store, first_few(outputs, 3))});
}

}  // namespace

os::Exit run_command(const settings::Settings& settings, const Words& argv, const Streams& streams,
                     report::Outcome& outcome) {
  const auto started = std::chrono::steady_clock::now();
  Mirrors mirrors(os::environment());
  os::Command command =
      driver::with_credentials(command_among_mirrors(settings, argv, mirrors), settings);

  compiler::Context context = driver::planned_context(settings);
  context.build_dir = context.source_dir;
  context.temporary_dir = std::filesystem::temp_directory_path();
  context.cores = settings.scheduling.cores;
  RunScheduler scheduler(settings, context);
  context.log_file = context.run_folder / "log";
  write_file(command.env[compiler::k_context_variable] = (context.run_folder / "context").string(),
             context_text(context));
  write_file(context.run_folder / k_store_file, mirrors.store().string());

  const auto on_start = [](os::ProcessId process) {
    os::pass_signals_to(process);
    os::descriptor_limit(k_descriptors_for_waiting_jobs);
  };
  const os::Exit exit = os::run(command, {.on_output = streams.on_output,
                                          .on_start = on_start,
                                          .on_tick = [&] { scheduler.pass_notices_on(streams); },
                                          .shares_input = true});
  os::handle_stop_signals();
  scheduler.pass_notices_on(streams);
  scheduler.finish(exit.ok(), outcome);

  const std::string log = read_file(context.log_file).value_or("");
  const Words names = split(read_file(context.run_folder / k_targets_file).value_or(""));
  const std::set<std::string> distinct(names.begin(), names.end());
  outcome.built_architectures = {distinct.begin(), distinct.end()};
  outcome.timeline.title = shell_join(redacted_arguments(argv));
  using Status = report::StepResult::Status;
  outcome.steps = {{{.name = "exec"},
                    exit.ok() ? Status::done : Status::failed,
                    os::Seconds(std::chrono::steady_clock::now() - started).count()}};
  report::keep_compile_log(log, settings.configuration.build_dir, outcome);
  report::keep_timeline(outcome, settings.configuration.build_dir);
  if (outcome.cache.remote_failed)
    streams.tell(
        {Notice::Level::warning, "the remote cache failed, so the build went on without it"});
  // Also after a failure, since the next run will not make these files again.
  warn_of_mirrored_outputs(context.run_folder, mirrors.store(), streams);
  if (!exit.ok()) return exit;

  if (const std::vector<Path> files = mirrors.foreign_files(); !files.empty()) {
    throw failure(
        format("{} was written into gpubuild's mirror of a toolkit, and not into the toolkit",
               files[0]),
        "remove it there, and give the command the real folder to install into");
  }
  outcome.saw_no_compile =
      log.empty() && outcome.timeline.spans.empty() && outcome.built_architectures.empty();
  if (!outcome.saw_no_compile)
    judge_targets(settings, gpu::parse_target_names(outcome.built_architectures), streams);
  return exit;
}

}  // namespace gpubuild::exec
