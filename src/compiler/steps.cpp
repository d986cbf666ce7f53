#include "steps.hpp"

#include "gpubuild/base/format.hpp"
#include "gpubuild/compiler/depfile.hpp"
#include "gpubuild/compiler/portable.hpp"

namespace gpubuild::compiler {

CompileResult run_jobs(const Jobs& jobs, const Compile& compile, const RunConditions& conditions) {
  CompileResult result;
  for (auto job = jobs.begin(); job != jobs.end() && result.exit.ok(); ++job) {
    RunConditions holding = conditions.held(compile.identity.list.environment);
    // cicc puts PWD before each relative name in the line information.
    if (maps_line_markers(compile) && program_name(job->front()) == "cicc")
      holding.environment["PWD"] = k_own_directory;
    result.add(run_program(*job, holding));
    if (result.exit.signal != 0 && !result.exit.was_killed())
      result.err += format("gpubuild: {} ended with {}\n", job->front(), result.exit.describe());
  }
  if (maps_line_markers(compile)) result.err = with_real_names(result.err, compile.roots);
  return result;
}

StepResult run_step(Prepared& prepared, const Step& step, const Traits& traits,
                    const RunConditions& conditions,
                    const std::function<CompileResult()>& shortcut) {
  const Compile& compile = prepared.compile;
  const auto make = [&](bool is_cacheable) {
    if (step.compiles_text && maps_line_markers(compile) && is_file(step.passes[0].text))
      map_line_markers(step.passes[0].text, compile.roots);
    return shortcut && is_cacheable ? shortcut() : run_jobs(step.commands, compile, conditions);
  };
  if (!prepared.cache) {
    StepResult result =
        step.compiles_text ? preprocess(step.passes[0], compile, conditions) : StepResult();
    if (result.exit.ok()) result.add(make(true));
    for (const Pass& pass : step.passes) result.reads.add({read_prerequisites(pass.depfile)});
    return result;
  }
  Cache& cache = *prepared.cache;
  if (auto hit = step.has_manifest ? cache.find_by_files(step) : std::nullopt) return *hit;
  StepResult result = cache.find_by_text_or_make(step, traits, conditions, make);
  if (step.has_manifest && !step.compiles_text) cache.add_to_manifest(step, result);
  if (step.has_manifest && step.compiles_text)
    result.pending_manifest = {result.key, result.out, result.err};
  return result;
}

void add_pending_manifests(Cache& cache, const SplitPlan& split,
                           const std::vector<StepResult>& results, const Reads& reads) {
  for (size_t at = 0; at <= split.parts.size() && split.front; ++at) {
    const Words& made = results.at(at).pending_manifest;
    if (made.size() != 3) continue;
    cache.add_to_manifest(at == 0 ? *split.front : split.parts[at - 1].steps[0],
                          {{.out = made[1], .err = made[2]}, reads, made[0]});
  }
}

// Messages about generated code have their source location, and heed pragmas, only if the compile
// is one pass. So a part that prints any is compiled again that way.
CompileResult run_halves(Prepared& prepared, const Part& part, const Halves& halves,
                         const Traits& traits, const RunConditions& conditions) {
  CompileResult result = run_jobs({halves.to_bitcode}, prepared.compile, conditions);
  if (!result.exit.ok()) return result;
  const StepResult code = run_step(prepared, halves.to_code, traits, conditions);
  if (!code.exit.was_killed() && (!code.exit.ok() || !code.err.empty()))
    return run_jobs(part.steps[0].commands, prepared.compile, conditions);
  result.add(code);
  return result;
}

CompileResult run_host(const Compile& compile, const SplitPlan& split,
                       const RunConditions& conditions) {
  CompileResult result;
  for (const Words& job : split.host.commands) {
    Jobs instead;
    if (is_linker_wrapper(job) && !split.bundles.empty()) {
      const CompileResult listing = run_jobs({with(job, {"--dry-run"})}, compile, conditions);
      if (listing.exit.ok())
        instead = bundling_jobs(listing.err, split.bundles, word_after(job, "-o"));
    }
    result.add(run_jobs(instead.empty() ? Jobs{job} : instead, compile, conditions));
    if (!result.exit.ok()) break;
  }
  return result;
}

CompileResult run_mapped_jobs(const Compile& compile, const RunConditions& conditions) {
  const os::PrivateFolder folder;
  // ptxas may record these names, which nvcc draws at random. Others are included by their names.
  const auto renamed = [&](std::string_view name, size_t) {
    const bool has_random_name = name.ends_with(".ptx") || name.ends_with(".cubin");
    return (folder.path() /
            format("{}{}", has_random_name ? folder.path().filename() : Path(), name))
        .string();
  };
  CompileResult result;
  for (const Words& job :
       rename_temporaries(compile.identity.list.jobs, compile.folders.own, renamed)) {
    result.add(run_jobs({job}, compile, conditions));
    if (!result.exit.ok()) break;
    if (contains(job, "-E")) map_line_markers(word_after(job, "-o"), compile.roots);
  }
  return result;
}

}  // namespace gpubuild::compiler
