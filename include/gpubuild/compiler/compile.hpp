// One compile, from its argv to its outputs. Each value follows from those before it:
//
//   Command     the words, classified                                       command.hpp
//   Request     with the cache, the checkout's folders and the unit's ID    request.hpp
//   Identity    what the compiler says it will run                          identity.hpp
//   look-up     by the files that were read last time                       manifest.hpp
//   Plan        what its options allow, and its steps, whole or split       traits.hpp, split.hpp
//   each step   is preprocessed, looked up by its text, or run and stored   cache.hpp, key.hpp
//
// Why a hit is the object that the compiler would make:
//
// 1. An object is a function of the jobs that make it: of their programs, their words, the
//    variables and the named files that they read, and the sources. The compiler itself lists its
//    jobs, so no wrapper, variable or configuration file can add one that is not in the key. A
//    compiler that lists none is run without the cache.
// 2. Only known options are cached, so no job reads or writes a file that nothing names.
// 3. The preprocessed text stands for the sources. It holds __FILE__ and __TIME__ where they are
//    used, and the checkout's path is taken out of its line markers alone. Those reach the object
//    only through a known option or builtin, and then the files are in the key as well. So is the
//    checkout's place, unless portable.hpp has mapped it away. No output is ever searched.
// 4. A manifest skips the preprocessor only where the text would be the same: the jobs are
//    unchanged, so is every file that was read, and every name that may have been looked for leads
//    where it did. A text that names the checkout holds only there, and one that names the time
//    gets no manifest.
// 5. Nothing is stored unless all those inputs have been unchanged since before the first was read.
// 6. A split compile runs the compiler's own jobs, and each step's key has all that earlier steps
//    made for it. Only clang's jobs for a GPU are ever divided, and only under options that are
//    known to give the same bytes.
//
// audit.hpp checks all this against the plain command.
#pragma once

#include "gpubuild/compiler/cache.hpp"
#include "gpubuild/compiler/log.hpp"

namespace gpubuild::compiler {

// A compile whose compiler has told what it will run.
struct Prepared {
  Compile compile;
  std::optional<Cache> cache;  // nothing if there is no ccache, or it is disabled
  Reads reads;                 // once the compile has ended
};

struct Preparation {
  std::unique_ptr<Prepared> prepared;
  std::string uncacheable_reason;  // if `prepared` is null, or lacks the ccache that was asked for
};

// Identifies the compiler and opens the cache. A process that runs one part of another's compile
// passes the identity as `known`.
Preparation prepare(const Request& request, const Folders& folders,
                    std::optional<Identity> known = {});

// The request behind ccache's prefix_command, which also holds for a compile that is not prepared.
Request with_prefix(Request request, const Folders& folders);

struct Plan {
  Traits traits;
  std::optional<SplitPlan> split;
  std::optional<Step> whole;  // if neither is there, the traits say why
};

Plan plan_compile(const Compile& compile);

// A digest of the compiler's jobs and their programs, independent of the source's contents.
std::string compilers_digest(Prepared& prepared);

enum class Ask { any, wrappers_only };
// The same digest for a compiler and its options, as it would compile a file with that extension.
// Empty if it does not tell what it runs, and under `wrappers_only` also if it is no wrapper.
std::string compilers_digest(const Words& compiler, const std::string& extension,
                             const Environment& environment, Ask ask);

// The functions below may be called again after their compiler was stopped. The one that ends a
// compile writes the depfile, and has the result audited if that is asked for.

// Looks the compile up by its manifest, and ends it on a hit. Runs no compiler, except to audit.
std::optional<CompileResult> look_up(Prepared& prepared, const RunConditions& conditions);
CompileResult compile_uncached(const Request& request, const std::string& reason,
                               const RunConditions& conditions);

// A split compile is `begin_split`, then `run_part` for each part in any process, then
// `finish_split` with their results.
StepResult begin_split(Prepared& prepared, const Traits& traits, const SplitPlan& split,
                       const RunConditions& conditions);
StepResult run_part(Prepared& prepared, const Traits& traits, const Part& part,
                    const RunConditions& conditions);
// `earlier` are the results so far, and end with the first that failed, if any did.
CompileResult finish_split(Prepared& prepared, const Traits& traits, const SplitPlan& split,
                           std::vector<StepResult> earlier, const RunConditions& conditions);

// Why a compile that has ended was a miss. `given` is the command as the build tool has it.
Reason<Cause> explain_miss(const Command& given, Prepared& prepared);

// Does everything that follows the look-up, in this process.
CompileResult run_plan(Prepared& prepared, const Plan& plan, const RunConditions& conditions);

}  // namespace gpubuild::compiler
