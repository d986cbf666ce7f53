#include "gpubuild/compiler/launcher.hpp"

#include "embedded.hpp"
#include "gpubuild/base/os/process_tree.hpp"
#include "gpubuild/base/os/system.hpp"
#include "gpubuild/compiler/compile.hpp"
#include "gpubuild/compiler/deferred.hpp"
#include "gpubuild/compiler/depfile.hpp"
#include "part_processes.hpp"
#include "sccache.hpp"
#include "shims.hpp"
#include "turns.hpp"

namespace gpubuild::compiler {
namespace {

// A compile's folder for intermediate files. It lies in the run's folder if there is one, so that
// it is removed even if the launcher is killed.
class Scratch {
public:
  explicit Scratch(const Path& builds) {
    if (!is_folder(builds)) {
      m_folders.own = m_private.emplace().path();
      return;
    }
    m_folders = {builds, builds / std::to_string(os::current_process())};
    remove_tree(m_folders.own);
    make_folder(m_folders.own);
  }
  Scratch(const Scratch&) = delete;
  ~Scratch() {
    std::error_code ignored;
    if (!m_private) std::filesystem::remove_all(m_folders.own, ignored);
  }

  const Folders& folders() const { return m_folders; }

private:
  std::optional<os::PrivateFolder> m_private;
  Folders m_folders;
};

Request request_for(const Command& command, const Context& context) {
  Request request =
      make_request(command, context, compilers_environment(command, context, os::environment()));
  // A compiler that is stopped leaves its temporary files, so they go where the build removes them.
  // sccache's server would outlive that folder.
  if (context.takes_turns && (request.cache.empty() || request.uses_ccache())) {
    for (const char* name : {"TMPDIR", "TMP", "TEMP"})
      request.environment[name] = context.run_folder.string();
  }
  return request;
}

// Dates the object to the start of its compile, unless another clock, such as a file server's, has
// dated it.
void backdate(const Path& object, os::FileTime started) {
  const auto times = os::times_of(object);
  if (times && times->modified > started && times->modified <= std::chrono::system_clock::now() &&
      is_file(object))
    os::set_modified(object, started);
}

// Leaves the compile to the cluster. Each GPU's part goes first; the whole file goes in the next
// wave, and finds the parts in the cache.
void defer(const Words& words, const Plan& plan, const schedule::JobSpec& spec,
           const Path& folder) {
  DeferredCompile compile{std::filesystem::current_path(), spec.name,
                          std::max(1, spec.architectures), "", words};
  const std::vector<Part> parts = plan.split ? plan.split->parts : std::vector<Part>();
  const auto file_for = [&](const Part& part) {
    return deferral_file(folder, schedule::part_name(spec.name, part.gpu));
  };
  if (parts.size() < 2 || path_exists(file_for(parts[0])))
    return write_deferred(deferral_file(folder, spec.name), compile);
  compile.architectures = 1;
  for (const Part& part : parts) {
    compile.gpu = part.gpu;
    write_deferred(file_for(part), compile);
  }
}

// A compile that was deferred once and still misses the cache is run on this machine.
bool is_for_cluster(const Prepared& prepared, const Plan& plan, const schedule::JobSpec& spec,
                    const Path& folder) {
  return !folder.empty() && prepared.cache && plan.traits.uncacheable_reason.empty() &&
         !plan.traits.writes_side_files && !path_exists(deferral_file(folder, spec.name));
}

// What is kept from one turn of a compile to the next.
struct Progress {
  std::optional<Scratch> scratch;
  Preparation preparation;
  Plan plan;
  std::optional<StepResult> begun;  // of a split compile whose parts get turns of their own
  os::FileTime started;
};

CompileResult first_turn(const Words& words, const Request& request, const Context& context,
                         const schedule::JobSpec& spec, const Turn& turn, Progress& progress) {
  CompileResult not_compiled{.exit = {k_exit_failed}};
  const RunConditions& conditions = turn.conditions;
  // A prepared compile has read files in an earlier turn.
  if (!progress.preparation.prepared) progress.started = std::chrono::system_clock::now();
  progress.begun.reset();
  if (request.is_plain()) return run_plainly(request.command, conditions);

  if (!progress.preparation.prepared) {
    Request in_turn = request;
    in_turn.environment = conditions.environment;
    progress.preparation = prepare(in_turn, progress.scratch.emplace(context.run_folder).folders());
    const auto hit = progress.preparation.prepared
                         ? look_up(*progress.preparation.prepared, conditions)
                         : std::nullopt;
    if (hit && !hit->exit.ok()) progress.preparation = {};
    if (hit) return *hit;
  }
  if (turn.only_looks) return not_compiled;
  if (!request.cache.empty() && !request.uses_ccache())
    return compile_with_sccache(request, progress.preparation, context.cache_is_old, conditions);
  if (!progress.preparation.prepared) {
    const Folders folders = progress.scratch ? progress.scratch->folders() : Folders();
    return compile_uncached(with_prefix(request, folders), progress.preparation.uncacheable_reason,
                            conditions);
  }

  Prepared& prepared = *progress.preparation.prepared;
  const Plan& plan = progress.plan = plan_compile(prepared.compile);
  const std::string& disabled = progress.preparation.uncacheable_reason;
  if (is_for_cluster(prepared, plan, spec, context.deferral_folder)) {
    defer(words, plan, spec, context.deferral_folder);
    return not_compiled;
  }
  if (!context.takes_turns || !context.is_per_gpu || !plan.split || !disabled.empty()) {
    const CompileResult result = run_plan(prepared, plan, conditions);
    return disabled.empty() ? result : bypassed(result, disabled);
  }
  StepResult begun = begin_split(prepared, plan.traits, *plan.split, conditions);
  if (begun.exit.ok()) progress.begun = begun;
  begun.cache_result = schedule::CacheResult::not_asked;  // the host's part reports that
  begun.is_unmeasured = true;
  return begun;
}

// Runs the user's launcher with shims for its compilers. It holds a turn for its own work, and
// lends it to the compile that it starts. Nothing if the command needs no shims.
std::optional<CompileResult> run_launcher(const Request& request, const Context& context,
                                          const Turn& turn) {
  const Scratch scratch(context.run_folder);
  if (!needs_shims(request, scratch.folders())) return std::nullopt;
  if (turn.only_looks) return CompileResult{.exit = {k_exit_failed}};
  const Shims shims(request, scratch.folders().own);
  RunConditions conditions = turn.conditions;
  conditions.environment["PATH"] = shims.search_path();
  if (const std::string file = lookup(os::environment(), k_context_variable); !file.empty())
    conditions.environment[k_context_variable] = file;
  CompileResult result = run_plainly(shims.command(), conditions);
  result.is_unmeasured = shims.were_reached();
  return shims.were_reached() || request.cache.empty()
             ? result
             : bypassed(result, "its launcher starts a compiler of its own");
}

// Why the build tool ran the compile, judged by times as it does. `built` is the old object's time.
Reason<Trigger> trigger_of(const Flags& flags, const std::optional<os::FileTimes>& built) {
  if (!built) return {Trigger::no_object};
  if (built->modified == os::k_long_ago) return {Trigger::stale};
  Words files = read_prerequisites(flags.depfile);
  if (files.empty()) files = {flags.source.string()};
  std::erase_if(files, [&](const std::string& file) {
    return os::status_of(file).value_or(os::FileStatus()).modified <= built->modified;
  });
  for (std::string& file : files) file = absolute_here(file).generic_string();
  return {files.empty() ? Trigger::command : Trigger::newer_input, files};
}

Reason<Cause> cause_of(const CompileResult& result, const Command& command, Prepared* prepared) {
  using enum schedule::CacheResult;
  if (result.cache_result == bypass) return {Cause::uncacheable, {result.bypass_reason}};
  if (result.cache_result == miss && prepared != nullptr) return explain_miss(command, *prepared);
  return {result.is_hit() ? Cause::hit : Cause::no_cache};
}

Store* store_of(const Preparation& preparation) {
  return preparation.prepared && preparation.prepared->cache ? &preparation.prepared->cache->store()
                                                             : nullptr;
}

// Whether the cache has seen the compile's whole text, and so knows all files that it embeds.
bool has_listed_embedded(const Preparation& preparation) {
  if (store_of(preparation) == nullptr) return false;
  const Reads& reads = preparation.prepared->reads;
  return !reads.files.empty() &&
         (reads.uncacheable_reason.empty() || reads.uncacheable_reason == k_embeds_file);
}

// The file that a linker or archiver writes.
std::string linked_file(const Words& argv) {
  if (std::string file = word_after(argv, "-o"); !file.empty()) return file;
  for (const std::string& word : argv) {
    if (lower(word).starts_with("/out:")) return word.substr(word.find(':') + 1);
  }
  const std::string* archive =
      find_where(argv, [](const auto& word) { return word.ends_with(".a"); });
  return format("{} ({})", archive != nullptr ? *archive : argv.back(), Path(argv[0]).filename());
}

CompileResult exec_program(const Words& argv, const Environment& environment) {
  return {.exit = {os::replace_process({argv, {}, environment, false})}};
}

}  // namespace

std::optional<CompileResult> launch_compile(const Words& words, const Context& context) {
  const Command command = read_command(words, os::environment());
  const Request request = request_for(command, context);
  if (context.build_dir.empty() && !context.takes_turns && command.cache.empty() &&
      command.flags.depfile.empty())
    return exec_program(full_command(command), request.environment);

  Progress progress;
  const auto old_object = os::times_of(command.flags.output);
  schedule::JobSpec spec = job_for(request, context);
  spec.encloses_jobs = !request.is_plain() && may_use_shims(command);
  if (spec.encloses_jobs) spec.most_threads = spec.threads;
  bool is_logged_by_shim = false;
  Turns turns(request, context, [&] { return store_of(progress.preparation); });
  auto result = turns.run(spec, [&](const Turn& turn) {
    const os::FileTime started = std::chrono::system_clock::now();
    const auto launched = spec.encloses_jobs && !progress.scratch
                              ? run_launcher(request, context, turn)
                              : std::nullopt;
    if (!launched) return first_turn(words, request, context, spec, turn, progress);
    progress.started = started;
    is_logged_by_shim = launched->is_unmeasured;
    return *launched;
  });
  double seconds = 0;  // of the parts
  if (const Plan& plan = progress.plan; result && progress.begun && plan.split) {
    Prepared& prepared = *progress.preparation.prepared;
    std::vector<StepResult> results{*progress.begun};
    append(results,
           run_part_processes(prepared.compile, plan.split->parts.size(), words, context.cores));
    if (results.back().exit.code == k_exit_cancelled) return std::nullopt;
    for (const StepResult& part : results) seconds += part.seconds;
    const auto finish = [&](const Turn& turn) {
      return finish_split(prepared, plan.traits, *plan.split, results, turn.conditions);
    };
    result = results.back().exit.ok() ? turns.run(part_job(spec, schedule::k_host_part), finish)
                                      : finish({});
  }
  if (!result || !result->exit.ok() || !command.flags.makes_one_object) return result;
  const Flags& flags = command.flags;
  backdate(flags.output, progress.started);
  if (!has_listed_embedded(progress.preparation)) {
    // The shim has seen what the launcher adds, but the launcher may write the depfile by itself.
    Request compiled = request;
    if (is_logged_by_shim) compiled.command.launchers.clear();
    add_embedded_to_depfile(compiled);
  }
  if (!context.log_file.empty() && !is_logged_by_shim) {
    append_to_log(context.log_file,
                  {absolute_here(flags.source), absolute_here(flags.output),
                   seconds + turns.seconds(), trigger_of(flags, old_object),
                   cause_of(*result, command, progress.preparation.prepared.get())});
  }
  return result;
}

std::optional<CompileResult> launch_part(const Path& folder, size_t index, const Words& words,
                                         const Context& context) {
  const Request request = request_for(read_command(words, os::environment()), context);
  const Preparation preparation =
      prepare(request, {context.run_folder, folder}, identity_left_in(folder));
  const Plan plan = preparation.prepared ? plan_compile(preparation.prepared->compile) : Plan();
  if (!plan.split || index >= plan.split->parts.size())
    throw failure(format("there is no split compile in {}", folder));
  const Part& part = plan.split->parts[index];
  Turns turns(request, context, [&] { return store_of(preparation); });
  StepResult last;
  auto result = turns.run(part_job(job_for(request, context), part.gpu), [&](const Turn& turn) {
    return last = run_part(*preparation.prepared, plan.traits, part, turn.conditions);
  });
  last.seconds = turns.seconds();
  leave_part_result(folder, index, last);
  return result;
}

std::optional<CompileResult> launch_link(Words words, const Context& context) {
  const Command link{.variables = take_assignments(words)};
  const Environment environment = compilers_environment(link, context, os::environment());
  if (!context.takes_turns) return exec_program(words, environment);
  schedule::Client client(context.socket_file);
  const schedule::JobId job =
      client.submit({schedule::Role::link, os::current_process(),
                     job_name(linked_file(words), context), context.build_dir});
  for (CompileResult result;;) {
    using enum schedule::Ending;
    const schedule::Order::Kind order = client.await_order().body.kind;
    if (order == schedule::Order::Kind::cancel) return std::nullopt;
    if (order == schedule::Order::Kind::over) return result;
    result = run_program(words, {environment});
    // Running an archiver twice would add its members twice.
    const bool can_retry = result.exit.was_killed() && contains(words, "-o");
    client.report(job, {result.exit.ok() ? done
                        : can_retry      ? killed
                                         : failed,
                        os::largest_finished_child()});
  }
}

}  // namespace gpubuild::compiler
