#include "gpubuild/launch/compilation.hpp"
#include "gpubuild/launch/deferred.hpp"
#include "gpubuild/os/file.hpp"
#include "gpubuild/os/loop.hpp"
#include "gpubuild/os/process_tree.hpp"
#include "gpubuild/os/system.hpp"
#include "gpubuild/schedule/history.hpp"
#include "gpubuild/slurm/slurm.hpp"

namespace gpubuild::slurm {
namespace {

using schedule::CacheResult;

launch::Attempt compile_one(const launch::DeferredCompile& deferred,
                            launch::Compilation& compilation,
                            const launch::Conditions& conditions) {
  launch::Attempt attempt = compilation.begin(conditions);
  if (!attempt.is_divided) return attempt;
  const Words gpus = compilation.gpus();
  const auto part = std::find(gpus.begin(), gpus.end(), deferred.gpu);
  return part == gpus.end()
             ? compilation.finish_here(conditions)
             : compilation.run_part(static_cast<size_t>(part - gpus.begin()), conditions);
}

void fill_cache(const Path& file, const launch::Context& context, const Say& say) {
  const auto deferred = launch::read_deferred(file);
  if (!deferred) return;
  say(format("{} {}", deferred->output, deferred->gpu));
  const os::PrivateFolder scratch;
  std::filesystem::current_path(deferred->cwd);
  const compile::Command command =
      compile::read_command(deferred->words, os::environment(), context.compilers);

  schedule::Cost cost{0, 0, deferred->architectures};
  launch::Conditions conditions{launch::compilers_environment(command, context, os::environment())};
  conditions.environment["CCACHE_REMOTE_ONLY"] = "1";
  conditions.on_tick = [&] {
    cost.bytes = std::max(cost.bytes, os::usage_below(os::current_process()).bytes);
  };
  const auto started = std::chrono::steady_clock::now();
  launch::Compilation compilation(command, context, conditions.environment);
  compilation.write_into(scratch.path());
  const launch::Attempt attempt = compile_one(*deferred, compilation, conditions);
  cost.seconds = os::Seconds(std::chrono::steady_clock::now() - started).count();
  for (const std::string& output : {attempt.out, attempt.err}) {
    for (const std::string_view line : lines(output)) say(line);
  }

  if (!attempt.exit.ok() || attempt.cache_result == CacheResult::bypass || attempt.remote_failed)
    return;
  write_file(beside(file, ".done"),
             attempt.cache_result != CacheResult::hit && !attempt.is_unmeasured
                 ? schedule::history_text({{"compile", cost}})
                 : "");
}

}  // namespace

void compile_share(const Path& list, const Say& say) {
  const launch::Context context = launch::read_context(os::environment());
  const Path folder = std::filesystem::current_path();
  for (const std::string& name : split(read_file(list).value_or(""))) {
    try {
      fill_cache(folder / name, context, say);
    } catch (const Error& error) {
      if (error.exit_status() > k_exit_signal) throw;
      say(error.what());  // that one is compiled at home
    }
  }
}

}  // namespace gpubuild::slurm
