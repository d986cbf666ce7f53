#include "sccache.hpp"

#include "gpubuild/base/hash.hpp"

namespace gpubuild::compiler {

CompileResult compile_with_sccache(const Request& request, const Preparation& preparation,
                                   bool is_old, const RunConditions& conditions) {
  if (!preparation.prepared)
    return compile_uncached(request, preparation.uncacheable_reason, conditions);
  const Plan plan = plan_compile(preparation.prepared->compile);
  const Compile& compile = preparation.prepared->compile;
  if (!plan.whole) return compile_uncached(compile, plan.traits.uncacheable_reason, conditions);
  const Command& command = compile.command;
  if (!command.is_plain_host_compile() && (command.kind != CompilerKind::nvcc || is_old))
    return compile_uncached(compile, "sccache can be wrong for its compiler", conditions);

  Command chained = command;
  chained.launchers.push_back(request.cache[0]);
  RunConditions cached{
      .environment = conditions.environment, .holds_output = true, .on_tick = conditions.on_tick};
  const Words variables =
      variables_for_key(conditions.environment, Roots(), Preprocessing::included);
  cached.environment["SCCACHE_C_CUSTOM_CACHE_BUSTER"] +=
      compilers_digest(*preparation.prepared) + strong_digest(pack(variables));
  CompileResult result = run_plainly(chained, cached);
  const bool is_broken =
      has_text(result.err, "sccache: error") || has_text(result.err, "sccache: encountered");
  if (!result.exit.ok() && (is_broken || result.err.empty()))
    return compile_uncached(compile, "sccache failed", conditions);
  result.is_unmeasured = true;
  return result;
}

}  // namespace gpubuild::compiler
