#include "gpubuild/compiler/compile.hpp"

#include "gpubuild/base/format.hpp"
#include "gpubuild/base/os/system.hpp"
#include "gpubuild/compiler/audit.hpp"
#include "gpubuild/compiler/depfile.hpp"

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
  if (!command.launchers.empty()) step.behind.push_back(command.launchers);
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

// Runs the jobs in order, up to the first that fails.
CompileResult run_jobs(const Jobs& jobs, const Compile& compile, const RunConditions& conditions) {
  const RunConditions holding = conditions.held(compile.identity.list.environment);
  CompileResult result;
  for (auto job = jobs.begin(); job != jobs.end() && result.exit.ok(); ++job) {
    result.add(run_program(*job, holding));
    if (result.exit.signal != 0 && !result.exit.was_killed())
      result.err += format("gpubuild: {} ended with {}\n", job->front(), result.exit.describe());
  }
  return result;
}

StepResult run_step(Prepared& prepared, const Step& step, const Traits& traits,
                    const RunConditions& conditions) {
  const Compile& compile = prepared.compile;
  const auto make = [&](bool) { return run_jobs(step.commands, compile, conditions); };
  if (prepared.cache) return prepared.cache->find_by_text_or_make(step, traits, conditions, make);
  StepResult result =
      step.compiles_text ? preprocess(step.passes[0], compile, conditions) : StepResult();
  if (result.exit.ok()) result.add(make(false));
  for (const Pass& pass : step.passes) result.reads.add({read_prerequisites(pass.depfile)});
  return result;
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

// clang parses the source for each GPU, so each of its parts has a manifest. nvcc's parts have
// none, since their words name the whole list of GPUs.
StepResult run_clang_part(Prepared& prepared, Cache& cache, const Part& part, const Traits& traits,
                          const RunConditions& conditions) {
  const Step& step = part.steps[0];
  if (auto hit = cache.find_by_files(step)) return *hit;
  StepResult result = cache.find_by_text_or_make(step, traits, conditions, [&](bool is_cacheable) {
    return is_cacheable && part.halves
               ? run_halves(prepared, part, *part.halves, traits, conditions)
               : run_jobs(step.commands, prepared.compile, conditions);
  });
  cache.add_to_manifest(step, result);
  return result;
}

CompileResult with_cache_result(Prepared& prepared, const StepResult& step) {
  CompileResult result = step;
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
    result.add(audit(plain_command(compile), compile.audit_folder, conditions));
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
  return result.is_hit() ? deliver(prepared, result, conditions)
                         : with_cache_result(prepared, result);
}

}  // namespace

Preparation prepare(const Request& request, const Folders& folders, std::optional<Identity> known) {
  Compile compile{request, folders, {}, std::chrono::system_clock::now()};
  if (std::string reason = uncacheable_request(request); !reason.empty()) return {nullptr, reason};

  bool has_asked = known.has_value();
  const auto ask_compiler = [&] {
    if (!std::exchange(has_asked, true))
      known = identify(compile.command, request.environment, folders, request.unit_id);
  };
  std::optional<CcacheSettings> settings;
  if (request.uses_ccache()) {
    settings = ask_ccache(request.cache, request.environment, folders.answers(), ask_compiler);
    if (!settings) return {nullptr, "ccache failed"};
    if (settings->is_disabled || turns_ccache_off(request.command.flags.source))
      return {nullptr, "ccache is disabled"};
    if (compile.command.launchers.empty() && !settings->prefix_command.empty()) {
      compile.command.launchers = settings->prefix_command;
      has_asked = false;
    }
  }
  ask_compiler();
  if (!known) return {nullptr, "its compiler does not tell what it runs"};
  compile.identity = std::move(*known);
  auto prepared = std::make_unique<Prepared>();
  prepared->compile = std::move(compile);
  if (settings) prepared->cache.emplace(prepared->compile, *settings);
  return {std::move(prepared)};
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

StepResult begin_split(const Prepared& prepared, const SplitPlan& split,
                       const RunConditions& conditions) {
  StepResult result{{.err = prepared.compile.identity.list.messages}};
  if (!split.first_pass.command.empty())
    result.add(preprocess(split.first_pass, prepared.compile, conditions));
  if (result.exit.ok()) result.add(run_jobs(split.first_commands, prepared.compile, conditions));
  return result;
}

StepResult run_part(Prepared& prepared, const Traits& traits, const Part& part,
                    const RunConditions& conditions) {
  StepResult result{{.cache_result = CacheResult::hit}};
  for (auto step = part.steps.begin(); step != part.steps.end() && result.exit.ok(); ++step) {
    const StepResult next =
        prepared.cache && prepared.compile.identity.list.driver == Driver::clang
            ? run_clang_part(prepared, *prepared.cache, part, traits, conditions)
            : run_step(prepared, *step, traits, conditions);
    result.add(next);
    result.reads.add(next.reads);
    if (!next.is_hit()) result.cache_result = CacheResult::not_asked;
  }
  if (!result.exit.ok()) result.err += format("gpubuild: that was in the code for {}\n", part.gpu);
  return result;
}

CompileResult finish_split(Prepared& prepared, const Traits& traits, const SplitPlan& split,
                           std::vector<StepResult> earlier, const RunConditions& conditions) {
  if (earlier.back().exit.ok())
    earlier.push_back(run_step(prepared, split.host, traits, conditions));
  StepResult result = earlier.back();
  result.out.clear();
  result.reads = {{prepared.compile.command.flags.source.string()}};
  Words messages;
  for (const StepResult& one : earlier) {
    result.out += one.out;
    messages.push_back(one.err);
    result.reads.add(one.reads);
    if (&one != earlier.data() && !one.is_hit()) result.cache_result = CacheResult::not_asked;
  }
  result.err = merge_messages(messages);
  if (!result.exit.ok()) return with_cache_result(prepared, result);
  if (prepared.cache) prepared.cache->add_to_manifest(whole_command(prepared.compile), result);
  return deliver(prepared, result, conditions);
}

CompileResult run_plan(Prepared& prepared, const Plan& plan, const RunConditions& conditions) {
  if (!plan.split) {
    return plan.whole && prepared.cache
               ? run_whole(prepared, *prepared.cache, *plan.whole, plan.traits, conditions)
               : compile_uncached(prepared.compile, plan.traits.uncacheable_reason, conditions);
  }
  std::vector<StepResult> results{begin_split(prepared, *plan.split, conditions)};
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
