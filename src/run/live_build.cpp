#include "live_build.hpp"

#include "gpubuild/host/limits.hpp"
#include "gpubuild/launch/variables.hpp"
#include "gpubuild/os/system.hpp"
#include "gpubuild/util/units.hpp"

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

// Machine code and PTX for one processor come from one pass of the compiler.
Words processor_of_each_pass(const gpu::Targets& targets) {
  gpu::Targets passes;
  Words processors;
  for (gpu::Target target : targets) {
    target.ptx = false;
    if (contains(passes, target)) continue;
    passes.push_back(target);
    processors.push_back(target.processor);
  }
  return processors;
}

std::unique_ptr<schedule::Scheduler> start_scheduler(const settings::Settings& settings,
                                                     Runner& runner) {
  const settings::Configuration& configuration = settings.configuration;
  const settings::Scheduling& scheduling = settings.scheduling;
  // A gpubuild inside another's build has its launchers ask the outer one.
  const bool is_nested = os::environment().contains(schedule::k_scheduler_variable);
  if (!scheduling.enabled || is_nested || configuration.generator.kind == Generator::Kind::other)
    return nullptr;
  try {
    if (!path_exists(tree::state_folder(configuration.build_dir) / tree::k_launchers_marker)) {
      throw failure("the project replaces CMAKE_PROJECT_INCLUDE_BEFORE");
    }
    const auto budget = [&] { return scheduling.memory ? *scheduling.memory : default_budget(); };
    return schedule::Scheduler::start(
        {.cores = scheduling.cores,
         .budget = budget,
         .build_dir = configuration.build_dir,
         .history_file = scheduling.history_file,
         .processors = processor_of_each_pass(settings.architectures.targets)});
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

}  // namespace

os::Command with_credentials(os::Command command, const settings::Settings& settings) {
  if (settings.cache.remote)
    command.env[launch::k_remote_variable] = settings.cache.remote->secret_setting();
  return command;
}

LiveBuild::LiveBuild(const os::Command& planned, const settings::Settings& settings, Runner& runner,
                     const report::CacheFigures& earlier)
    : command(with_credentials(planned, settings)),
      meter(settings, command, earlier),
      scheduler(start_scheduler(settings, runner)) {
  if (scheduler) put_under_scheduler(command, settings, scheduler->socket_file());
}

}  // namespace gpubuild::run
