#include "sccache.hpp"

#include "gpubuild/cache/key.hpp"
#include "gpubuild/util/hash.hpp"

namespace gpubuild::launch {

Attempt compile_with_sccache(const std::string& sccache, const compile::Command& command,
                             const Context& context, const Conditions& conditions,
                             const Path& folder) {
  const auto bypass = [&](const char* reason) {
    return bypassed(compile_directly(command, conditions), reason);
  };
  const bool is_trusted =
      command.is_plain_host_compile() ||
      (command.identity.kind == compile::CompilerKind::nvcc && !context.cache_is_old);
  if (!is_trusted) return bypass("sccache can be wrong for its compiler");
  compile::Command chained = command;
  chained.wrappers.push_back(sccache);
  Conditions cached{
      .environment = conditions.environment, .hold_output = true, .on_tick = conditions.on_tick};
  cached.environment["SCCACHE_C_CUSTOM_CACHE_BUSTER"] += strong_digest(
      cache::ToolFingerprints(nullptr, folder, conditions.environment).of_compiler(command));
  Attempt attempt = compile_directly(chained, cached);
  const bool is_broken =
      has_text(attempt.err, "sccache: error") || has_text(attempt.err, "sccache: encountered");
  if (!attempt.exit.ok() && (is_broken || attempt.err.empty())) return bypass("sccache failed");
  attempt.is_unmeasured = true;
  return attempt;
}

}  // namespace gpubuild::launch
