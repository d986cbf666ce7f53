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
// variables
//    and the named files that they read, and the sources. The compiler itself lists its jobs, so no
//    wrapper, variable or configuration file can add one that is not in the key. A compiler that
//    lists none is only run.
// 2. Only known options are cached, so no job reads or writes a file that nothing names.
// 3. The preprocessed text stands for the sources. It holds __FILE__ and __TIME__ where they are
//    used, and the checkout's path is taken out of its line markers alone. Those reach the object
//    only through a known option or builtin, and then the files and the checkout's place are in the
//    key as well. No output is ever searched.
// 4. A manifest skips the preprocessor only where the text would be the same: the jobs are, so is
//    every file that was read, and so is the answer to every name that may have been looked for. A
//    text that names the checkout holds only there, and one that names the time gets no manifest.
// 5. Nothing is stored unless all of those have been unchanged since before the first was read.
// 6. A split compile runs the compiler's own jobs, and each step's key has all that earlier steps
//    made for it. Only clang's pass for a GPU is ever altered, and only under options that are
//    known to give the same bytes.
//
// audit.hpp checks all this against the plain command.
#pragma once

#include "gpubuild/compiler/cache.hpp"

namespace gpubuild::compiler {

// A compile whose compiler has told what it will run.
struct Prepared {
  Compile compile;
  std::optional<Cache> cache;  // nothing if it is only to be split
};

struct Preparation {
  std::unique_ptr<Prepared> prepared;
  std::string uncacheable_reason;  // if there is none
};

// `known` is the identity, for a process that runs one part of another's compile.
Preparation prepare(const Request& request, const Folders& folders,
                    std::optional<Identity> known = {});

struct Plan {
  Traits traits;
  std::optional<SplitPlan> split;
  std::optional<Step> whole;  // if neither is there, the traits say why
};

Plan plan_compile(const Compile& compile);

// Stands for the compiler's jobs and their programs, whatever the source holds.
std::string compilers_digest(Prepared& prepared);

// The same for a compiler and some options, as it would compile a file with that extension. Empty
// if it does not tell what it runs; and with `wrappers_only`, also if it is no wrapper.
enum class Ask { any, wrappers_only };
std::string compilers_digest(const Words& compiler, const std::string& extension,
                             const Environment& environment, Ask ask);

// Each of these may be called again after its compiler was stopped. The one that ends a compile
// writes the depfile, and has the result audited if that is asked for.

// Ends it on a hit. It runs no compiler, unless for an audit.
std::optional<CompileResult> look_up(Prepared& prepared, const RunConditions& conditions);
CompileResult compile_uncached(const Request& request, const std::string& reason,
                               const RunConditions& conditions);

// A split compile is `begin_split`, each part in any process, and `finish_split` with their
// results.
StepResult begin_split(const Prepared& prepared, const SplitPlan& split,
                       const RunConditions& conditions);
StepResult run_part(Prepared& prepared, const Traits& traits, const Part& part,
                    const RunConditions& conditions);
// `earlier` ends with the first that failed, if any did.
CompileResult finish_split(Prepared& prepared, const Traits& traits, const SplitPlan& split,
                           std::vector<StepResult> earlier, const RunConditions& conditions);

// All that is left after the look-up, in this process.
CompileResult run_plan(Prepared& prepared, const Plan& plan, const RunConditions& conditions);

}  // namespace gpubuild::compiler
