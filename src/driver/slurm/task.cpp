#include "gpubuild/base/os/file.hpp"
#include "gpubuild/base/os/loop.hpp"
#include "gpubuild/base/os/process_tree.hpp"
#include "gpubuild/base/os/system.hpp"
#include "gpubuild/compiler/compile.hpp"
#include "gpubuild/compiler/deferred.hpp"
#include "gpubuild/driver/slurm/slurm.hpp"
#include "gpubuild/schedule/history.hpp"

namespace gpubuild::slurm {
namespace {

using schedule::CacheResult;

// The whole file, or the part for `gpu` if that is not empty.
compiler::CompileResult compile_one(compiler::Prepared& prepared, const std::string& gpu,
                                    const compiler::RunConditions& conditions) {
  if (auto hit = look_up(prepared, conditions)) return *hit;
  const compiler::Plan plan = plan_compile(prepared.compile);
  const auto is_wanted = [&](const compiler::Part& part) { return part.gpu == gpu; };
  const compiler::Part* part = plan.split ? find_where(plan.split->parts, is_wanted) : nullptr;
  if (part == nullptr) return run_plan(prepared, plan, conditions);
  const compiler::StepResult begun = begin_split(prepared, plan.traits, *plan.split, conditions);
  return begun.exit.ok() ? run_part(prepared, plan.traits, *part, conditions) : begun;
}

void fill_cache(const Path& file, const compiler::Context& context, const Say& say) {
  const auto deferred = compiler::read_deferred(file);
  if (!deferred) return;
  say(format("{} {}", deferred->output, deferred->gpu));
  const os::PrivateFolder scratch;
  std::filesystem::current_path(deferred->cwd);
  const compiler::Command command = compiler::read_command(deferred->words, os::environment());

  schedule::Cost cost{0, 0, deferred->architectures};
  compiler::RunConditions conditions{
      compiler::compilers_environment(command, context, os::environment())};
  conditions.environment["CCACHE_REMOTE_ONLY"] = "1";
  conditions.on_tick = [&] {
    cost.bytes = std::max(cost.bytes, os::usage_below(os::current_process()).bytes);
  };
  const auto started = std::chrono::steady_clock::now();
  const compiler::Preparation preparation =
      prepare(writing_into(make_request(command, context, conditions.environment), scratch.path()),
              {.own = scratch.path() / "jobs"});
  if (!preparation.prepared || !preparation.prepared->cache)
    return say(preparation.uncacheable_reason);
  const compiler::CompileResult result =
      compile_one(*preparation.prepared, deferred->gpu, conditions);
  cost.seconds = os::Seconds(std::chrono::steady_clock::now() - started).count();
  for (const std::string& output : {result.out, result.err}) {
    for (const std::string_view line : lines(output)) say(line);
  }

  if (!result.exit.ok() || result.cache_result == CacheResult::bypass ||
      preparation.prepared->cache->store().remote_failed())
    return;
  write_file(beside(file, ".done"), result.cache_result != CacheResult::hit && !result.is_unmeasured
                                        ? schedule::history_text({{"compile", cost}})
                                        : "");
}

}  // namespace

void compile_share(const Path& list, const Say& say) {
  const compiler::Context context = compiler::read_context(os::environment());
  const Path folder = std::filesystem::current_path();
  for (const std::string& name : split(read_file(list).value_or(""))) {
    try {
      fill_cache(folder / name, context, say);
    } catch (const Error& error) {
      if (error.exit_status() > k_exit_signal) throw;
      say(error.what());  // the local build compiles that file
    }
  }
}

}  // namespace gpubuild::slurm
