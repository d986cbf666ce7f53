#include "gpubuild/compiler/compile.hpp"

#include "gpubuild/base/format.hpp"
#include "gpubuild/base/os/system.hpp"
#include "gpubuild/compiler/audit.hpp"
#include "gpubuild/compiler/depfile.hpp"
#include "gpubuild/compiler/miss.hpp"
#include "gpubuild/compiler/portable.hpp"
#include "gpubuild/compiler/slice.hpp"
#include "steps.hpp"

namespace gpubuild::compiler {
namespace {

using schedule::CacheResult;

// A hit replaces its output where a compiler writes into it, which would break a device or a pipe.
bool is_no_regular_file(const Path& file) {
  return file == "-" || (path_exists(file) && !is_file(file));
}

std::string uncacheable_request(const Request& request) {
  const Flags& flags = request.command.flags;
  if (std::string reason = uncacheable_form(request.command); !reason.empty()) return reason;
  // Only where there are no shims does such a launcher get this far.
  if (!request.cache.empty() && has_active_launcher(request.command))
    return "its launcher has to see the real compiler";
  if (!is_file(flags.source) || is_no_regular_file(flags.output) ||
      is_no_regular_file(flags.depfile))
    return "it reads or writes something other than a file";
  for (const char* name : {"DEPENDENCIES_OUTPUT", "SUNPRO_DEPENDENCIES", "LLD_REPRODUCE"}) {
    if (request.environment.contains(name)) return format("{} is set", name);
  }
  if (request.uses_ccache() && os::find_program(request.cache[0], request.environment).empty())
    return format("there is no {}", request.cache[0]);
  return {};
}

// Puts ccache's prefix_command before the command, and returns whether that changes it. A launcher
// such as distcc must not be started by another of its kind.
bool add_prefix(Command& command, Words prefix) {
  if (has_active_launcher(command)) return false;  // the compile behind its shim gets the prefix
  if (find_where(command.launchers, is_transparent_launcher))
    std::erase_if(prefix, is_transparent_launcher);
  command.launchers = with(prefix, command.launchers);
  return !prefix.empty();
}

bool turns_ccache_off(const Path& source) {
  constexpr size_t k_searched_by_ccache = 4096;
  return has_text(read_file(source, k_searched_by_ccache).value_or(""), "ccache:disable");
}

// The whole compile as one step, whose jobs are all the programs that the command leads to. A
// wrapper may act on any argument, so those count too.
Step whole_command(const Compile& compile) {
  const Command& command = compile.command;
  const Identity& identity = compile.identity;
  Step step{.behind = identity.list.jobs,
            .outputs = {command.flags.output},
            .side_files = side_files_of(command.flags.output)};
  append(step.behind, identity.host_list.jobs);
  Words driver = with({command.compiler[0]}, with(identity.list.configuration_files,
                                                  identity.host_list.configuration_files));
  if (identity.list.driver == Driver::nvcc) driver.push_back(compile.unit_id);
  // Without -o, some options change the object's default name, and then no result is ever stored.
  if (!command.flags.names_output) driver.emplace_back("-o");
  if (identity.is_wrapped) {
    append(driver, flatten(command.arguments, [](const Argument& argument) {
             return is_about_depfile(argument) || argument.meaning == Meaning::output
                        ? Words()
                        : argument.words;
           }));
    for (const auto& [name, value] : command.variables) append(driver, {name, value});
  }
  append(step.behind, {driver, {identity.list.program}});
  // Any word of a prefix may name a program, as in "nice strip-after".
  for (auto word = command.launchers.begin(); word != command.launchers.end(); ++word)
    step.behind.emplace_back(word, command.launchers.end());
  return step;
}

// The user's command, with the unit's ID that the job list has.
Command plain_command(const Compile& compile) {
  Command command = compile.command;
  if (const std::string option = unit_id_option(compile.identity.list, compile.unit_id);
      !option.empty())
    command.compiler.push_back(option);
  return command;
}

// The identity of the command with portable paths; of the plain one if its compiler takes no prefix
// maps. The compiler's name nearly always tells the driver, which saves asking twice.
std::optional<Identity> identify_portably(const Compile& compile) {
  const auto ask = [&](const Command& command) {
    return identify(command, compile.environment, compile.folders, compile.unit_id);
  };
  const auto ask_as = [&](Driver driver) -> std::optional<Identity> {
    auto identity = ask(with_portable_paths(compile, driver));
    if (!identity || identity->list.driver != driver) return std::nullopt;
    identity->maps_roots = true;
    if (driver == Driver::nvcc)
      identity->list.jobs = with_portable_source(identity->list.jobs, compile.roots);
    return identity;
  };
  const Words& roots = compile.roots.names();
  if (!compile.wants_portable_paths || roots.empty() ||
      !std::all_of(roots.begin(), roots.end(), can_be_mapped))
    return ask(compile.command);
  const CompilerKind kind = compile.command.kind;
  const Driver likely = kind == CompilerKind::nvcc  ? Driver::nvcc
                        : kind == CompilerKind::gcc ? Driver::gcc
                                                    : Driver::clang;
  const bool has_guess = kind != CompilerKind::unknown;
  if (auto identity = has_guess ? ask_as(likely) : std::nullopt) return identity;
  auto plain = ask(compile.command);
  const bool is_untried = plain && (!has_guess || plain->list.driver != likely);
  auto identity = is_untried ? ask_as(plain->list.driver) : std::nullopt;
  return identity ? identity : plain;
}

// Whether the result is the same in every checkout. It is not under options that rule out a split,
// which write paths that no prefix map reaches; nor if the project maps a folder above the
// checkout, which leaves the checkout's own name in the paths.
bool is_portable(const Compile& compile, const Plan& plan) {
  const auto keeps_part_of_root = [&](const std::string& prefix) {
    return compile.roots.marked(prefix) == prefix &&
           find_where(compile.roots.names(),
                      [&](const std::string& root) { return root.starts_with(prefix); });
  };
  return compile.identity.maps_roots && plan.traits.can_split &&
         !find_where(plan.traits.mapped_prefixes, keeps_part_of_root) &&
         (!maps_line_markers(compile) || (plan.split && is_folder(k_own_directory)));
}

CompileResult with_cache_result(Prepared& prepared, const StepResult& step) {
  CompileResult result = step;
  prepared.reads = step.reads;
  if (!prepared.cache) return result;
  if (prepared.cache->store().is_broken()) return bypassed(result, "ccache failed");
  if (result.exit.ok() && !step.reads.uncacheable_reason.empty())
    return bypassed(result, step.reads.uncacheable_reason);
  if (!result.is_hit()) result.cache_result = CacheResult::miss;
  return result;
}

// Ends a compile that the plain command did not run: audits it if asked, and writes the depfile.
CompileResult deliver(Prepared& prepared, const StepResult& step, const RunConditions& conditions) {
  const Compile& compile = prepared.compile;
  CompileResult result = with_cache_result(prepared, step);
  if (!result.exit.ok()) return result;
  if (!compile.audit_folder.empty()) {
    const bool is_mapped = maps_line_markers(compile) && plan_compile(compile).split;
    result.add(audit(compile.command.flags, compile.audit_folder, [&] {
      return is_mapped ? run_mapped_jobs(compile, conditions)
                       : run_plainly(plain_command(compile), conditions.held());
    }));
    result.was_audited = result.is_unmeasured = true;
  }
  write_depfile(compile.command, step.reads.files);
  return result;
}

CompileResult run_whole(Prepared& prepared, Cache& cache, const Step& step, const Traits& traits,
                        const RunConditions& conditions) {
  const StepResult result = cache.find_by_text_or_make(step, traits, conditions, [&](bool) {
    return run_plainly(plain_command(prepared.compile), conditions.held());
  });
  cache.add_to_manifest(step, result);
  if (result.exit.ok() && result.reads.uncacheable_reason == k_embeds_file)
    write_depfile(prepared.compile.command, result.reads.files);
  return result.is_hit() ? deliver(prepared, result, conditions)
                         : with_cache_result(prepared, result);
}

}  // namespace

Preparation prepare(const Request& request, const Folders& folders, std::optional<Identity> known) {
  Compile compile{request, folders, {}, std::chrono::system_clock::now()};
  if (std::string reason = uncacheable_request(request); !reason.empty()) return {nullptr, reason};

  bool has_asked = known.has_value();
  const auto ask_compiler = [&] {
    if (!std::exchange(has_asked, true)) known = identify_portably(compile);
  };
  std::optional<CcacheSettings> settings;
  std::string reason;
  if (request.uses_ccache()) {
    settings = ask_ccache(request.cache, request.environment, folders.answers(), ask_compiler);
    reason = !settings ? "ccache failed"
             : settings->is_disabled || turns_ccache_off(request.command.flags.source)
                 ? "ccache is disabled"
                 : "";
    if (settings && add_prefix(compile.command, settings->prefix_command)) has_asked = false;
    if (!reason.empty()) settings.reset();
  }
  if (!reason.empty() && !request.wants_portable_paths && request.slice_of.empty())
    return {nullptr, reason};
  ask_compiler();
  if (!known) return {nullptr, "its compiler does not tell what it runs"};
  compile.identity = std::move(*known);
  if (compile.identity.maps_roots)
    compile.command = with_portable_paths(compile, compile.identity.list.driver);
  make_slice(compile);
  auto prepared = std::make_unique<Prepared>();
  prepared->compile = std::move(compile);
  if (settings) prepared->cache.emplace(prepared->compile, *settings);
  return {std::move(prepared), reason};
}

Request with_prefix(Request request, const Folders& folders) {
  if (!request.uses_ccache() || os::find_program(request.cache[0], request.environment).empty())
    return request;
  if (const auto settings =
          ask_ccache(request.cache, request.environment, folders.answers(), [] {}))
    add_prefix(request.command, settings->prefix_command);
  return request;
}

Plan plan_compile(const Compile& compile) {
  const Identity& identity = compile.identity;
  // The options of nvcc's host compiler are judged in its own jobs.
  Jobs jobs = identity.list.jobs;
  if (!identity.host_list.jobs.empty())
    std::erase_if(jobs, [&](const Words& job) { return job[0] == identity.list.jobs.back()[0]; });
  append(jobs, identity.host_list.jobs);
  Plan plan{traits_of(jobs)};
  Traits& traits = plan.traits;
  if (traits.writes_side_files &&
      find_where(jobs, [](const Words& job) { return contains(job, "-fcuda-is-device"); }))
    traits.uncacheable_reason = "it writes files for each GPU beside its object";
  if (!traits.uncacheable_reason.empty()) return plan;

  if (compile.may_split && traits.can_split)
    plan.split = plan_split(identity, compile.command, compile.folders.own, traits.can_halve);
  traits.is_portable = is_portable(compile, plan);
  if (plan.split) return plan;
  const std::vector<Pass> passes = plan_passes(identity, compile.command, compile.folders.own);
  if (passes.empty()) {
    traits.uncacheable_reason = "it is not known how to preprocess it";
  } else {
    plan.whole.emplace(whole_command(compile)).passes = passes;
  }
  return plan;
}

std::string compilers_digest(Prepared& prepared) {
  std::optional<Cache> own;
  Cache& cache = prepared.cache ? *prepared.cache : own.emplace(prepared.compile, CcacheSettings());
  return cache.digest_of_jobs(whole_command(prepared.compile));
}

std::string compilers_digest(const Words& compiler, const std::string& extension,
                             const Environment& environment, Ask ask) {
  const os::PrivateFolder scratch;
  const Path source = scratch.path() / ("empty" + extension);
  write_file(source, "");
  const Command command =
      read_command(with(compiler, {"-c", source.string(), "-o", "empty.o"}), environment);
  Request request = make_request(
      command, {.source_dir = source.parent_path(), .build_dir = std::filesystem::current_path()},
      environment);
  request.cache.clear();
  request.unit_id = "0";
  const Preparation preparation = prepare(request, {.own = scratch.path() / "jobs"});
  if (!preparation.prepared) return {};
  Identity& identity = preparation.prepared->compile.identity;
  if (ask == Ask::wrappers_only && !identity.is_wrapped) return {};
  // A key keeps the source's path in some words, and this one is random.
  for (Words& job : identity.list.jobs) {
    for (std::string& word : job)
      word = replace_all(replace_all(word, real_path(source).string(), "source"), source.string(),
                         "source");
  }
  return compilers_digest(*preparation.prepared);
}

std::optional<CompileResult> look_up(Prepared& prepared, const RunConditions& conditions) {
  const auto hit = prepared.cache ? prepared.cache->find_by_files(whole_command(prepared.compile))
                                  : std::nullopt;
  return hit ? std::optional(deliver(prepared, *hit, conditions)) : std::nullopt;
}

CompileResult compile_uncached(const Request& request, const std::string& reason,
                               const RunConditions& conditions) {
  if (request.cache.empty()) return run_plainly(request.command, conditions);
  RunConditions without_cache = conditions.held();
  without_cache.holds_output = conditions.holds_output;
  return bypassed(run_plainly(request.command, without_cache), reason);
}

StepResult begin_split(Prepared& prepared, const Traits& traits, const SplitPlan& split,
                       const RunConditions& conditions) {
  StepResult result = split.front ? run_step(prepared, *split.front, traits, conditions)
                                  : StepResult{{.cache_result = CacheResult::hit}};
  result.err.insert(0, prepared.compile.identity.list.messages);
  return result;
}

StepResult run_part(Prepared& prepared, const Traits& traits, const Part& part,
                    const RunConditions& conditions) {
  StepResult result{{.cache_result = CacheResult::hit}};
  for (auto step = part.steps.begin(); step != part.steps.end() && result.exit.ok(); ++step) {
    std::function<CompileResult()> in_halves;
    if (part.halves && prepared.cache)
      in_halves = [&] { return run_halves(prepared, part, *part.halves, traits, conditions); };
    const StepResult next = run_step(prepared, *step, traits, conditions, in_halves);
    result.add(next);
    result.reads.add(next.reads);
    append(result.pending_manifest, next.pending_manifest);
    if (!next.is_hit()) result.cache_result = CacheResult::not_asked;
  }
  if (!result.exit.ok()) result.err += format("gpubuild: that was in the code for {}\n", part.gpu);
  return result;
}

CompileResult finish_split(Prepared& prepared, const Traits& traits, const SplitPlan& split,
                           std::vector<StepResult> earlier, const RunConditions& conditions) {
  if (earlier.back().exit.ok()) {
    earlier.push_back(run_step(prepared, split.host, traits, conditions,
                               [&] { return run_host(prepared.compile, split, conditions); }));
  }
  StepResult result = earlier.back();
  result.out.clear();
  result.reads = {{prepared.compile.command.flags.source.string()}};
  Words messages;
  for (const StepResult& one : earlier) {
    result.out += one.out;
    messages.push_back(one.err);
    result.reads.add(one.reads);
    if (!one.is_hit()) result.cache_result = CacheResult::not_asked;
  }
  result.err = merge_messages(messages);
  if (!result.exit.ok()) return with_cache_result(prepared, result);
  if (prepared.cache) {
    prepared.cache->add_to_manifest(whole_command(prepared.compile), result);
    add_pending_manifests(*prepared.cache, split, earlier, result.reads);
  }
  return deliver(prepared, result, conditions);
}

Reason<Cause> explain_miss(const Command& given, Prepared& prepared) {
  if (!prepared.cache) return {};
  return explain_miss(given, prepared.compile, whole_command(prepared.compile), prepared.reads,
                      *prepared.cache);
}

CompileResult run_plan(Prepared& prepared, const Plan& plan, const RunConditions& conditions) {
  if (!plan.split) {
    return plan.whole && prepared.cache
               ? run_whole(prepared, *prepared.cache, *plan.whole, plan.traits, conditions)
               : compile_uncached(prepared.compile, plan.traits.uncacheable_reason, conditions);
  }
  std::vector<StepResult> results{begin_split(prepared, plan.traits, *plan.split, conditions)};
  for (auto part = plan.split->parts.begin();
       part != plan.split->parts.end() && results.back().exit.ok(); ++part)
    results.push_back(run_part(prepared, plan.traits, *part, conditions));
  CompileResult result = finish_split(prepared, plan.traits, *plan.split, results, conditions);
  result.is_unmeasured = result.is_unmeasured || find_where(results, [](const StepResult& one) {
                           return one.is_unmeasured;
                         });
  return result;
}

}  // namespace gpubuild::compiler
