// Runs one step of a split compile, through the cache if there is one.
#pragma once

#include "gpubuild/compiler/compile.hpp"

namespace gpubuild::compiler {

// Runs the jobs in order, up to the first that fails.
CompileResult run_jobs(const Jobs& jobs, const Compile& compile, const RunConditions& conditions);

// `shortcut`, if there is one, makes the same outputs as the step's commands.
StepResult run_step(Prepared& prepared, const Step& step, const Traits& traits,
                    const RunConditions& conditions,
                    const std::function<CompileResult()>& shortcut = {});

// Examining the sources is most of the cache's own work, and a step that compiles a text needs it
// only for its manifest. So those manifests are written together, each with all that the compile
// has read. `results` are of the front and the parts.
void add_pending_manifests(Cache& cache, const SplitPlan& split,
                           const std::vector<StepResult>& results, const Reads& reads);

// Runs the part's first step in two halves: to bitcode, and then through the cache to code.
CompileResult run_halves(Prepared& prepared, const Part& part, const Halves& halves,
                         const Traits& traits, const RunConditions& conditions);
// The host's commands, with the parts' code in place of what the linker wrapper would make.
CompileResult run_host(const Compile& compile, const SplitPlan& split,
                       const RunConditions& conditions);

// Runs all jobs of a compile that maps its line markers, as nvcc would: with intermediate files of
// new names.
CompileResult run_mapped_jobs(const Compile& compile, const RunConditions& conditions);

}  // namespace gpubuild::compiler
