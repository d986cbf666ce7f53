#include "gpubuild/launch/cache.hpp"

#include "cache_key.hpp"
#include "gpubuild/os/file.hpp"
#include "gpubuild/os/system.hpp"
#include "gpubuild/util/error.hpp"

namespace gpubuild::launch {
namespace {

using compile::Command;
using schedule::CacheResult;

// What the launcher behind ccache adds to its context.
constexpr std::string_view k_passed = "result passed\n";
constexpr std::string_view k_failed = "result failed\n";
constexpr std::string_view k_left_out = "result left-out\n";

// Names below it are relative in the cache, so that another checkout hits. Empty outside a build.
Path base_folder(const Context& context) {
  Path base = context.source_dir;
  while (!is_within(context.build_dir, base) && base.has_relative_path()) base = base.parent_path();
  // With the root as base, the system's headers would be relative too.
  return base.has_relative_path() ? base : context.source_dir;
}

// Through __FILE__, for one.
bool mentions_roots(const Path& object, const Context& context) {
  try {
    const os::MappedFile file(object);
    return has_text(file.bytes(), context.source_dir.generic_string()) ||
           has_text(file.bytes(), context.build_dir.generic_string());
  } catch (const Error&) {
    return true;
  }
}

// A name with ".." inside may pass through a link, so only a plain one is rewritten.
std::string relative_within(const std::string& name, const Path& base, const Path& here) {
  const std::string generic = Path(name).generic_string();
  if (!generic.starts_with(base.generic_string() + "/")) return name;
  const Path plain = has_text(generic, "/../") ? real_path(name) : Path(name);
  return plain.lexically_proximate(here).generic_string();
}

std::string absolute_again(const std::string& name, const Path& here) {
  return name_for_build_tool(
      name.starts_with("../") ? (here / name).lexically_normal().generic_string() : name);
}

bool is_cacheable(const Command& command) {
  const compile::Flags& flags = command.flags;
  const bool wrapper_is_tool =
      find_where(command.wrappers, [](const auto& word) { return word.starts_with('-'); });
  return flags.compiles_only && flags.lists_every_header && !flags.source.empty() &&
         !flags.output.empty() && !wrapper_is_tool;
}

bool is_sccache(const std::string& cache) {
  return Path(cache).stem() == "sccache";
}

Attempt bypass(const Command& command, const Conditions& conditions) {
  Attempt attempt = compile_directly(command, conditions);
  attempt.cache_result = CacheResult::bypass;
  return attempt;
}

Environment ccache_environment(const Command& command, const Environment& compilers,
                               const Path& base) {
  Environment environment = compilers;
  for (const char* name : {"CCACHE_NODEPEND", "CCACHE_NOCPP2", "CCACHE_COMPILER", "CCACHE_CC"})
    environment.erase(name);
  environment["CCACHE_DEPEND"] = environment["CCACHE_CPP2"] = "1";
  environment["CCACHE_COMPILERCHECK"] = "string:" + hidden_inputs_digest(command, compilers);
  if (!base.empty()) environment["CCACHE_BASEDIR"] = base.string();

  // ccache splits its prefix at spaces, expands variables in it, and looks a bare name up on PATH.
  Path self = os::own_path();
  if (self.string().find_first_of(" $") != std::string::npos) {
    environment["PATH"] += os::path_separator() + self.parent_path().string();
    self = self.filename();
  }
  environment["CCACHE_PREFIX"] = self.string();
  return environment;
}

std::string take_file(const Path& file) {
  std::string text = read_file(file).value_or("");
  std::error_code ignored;
  std::filesystem::remove(file, ignored);
  return text;
}

Attempt compile_with_ccache(const std::string& ccache, const Command& command, Context context,
                            const Conditions& conditions) {
  const Path miss_file = std::filesystem::absolute(command.flags.depfile).concat(k_miss_extension);
  context.miss = {command.compiler, command.wrappers, conditions.extra_flag, conditions.only_looks};
  append(context.miss->wrappers, split(lookup(conditions.environment, "CCACHE_PREFIX")));
  take_file(miss_file);
  os::append_to_file(miss_file, context_text(context));

  const Path base = base_folder(context);
  Conditions cached = conditions;
  cached.hold_output = true;
  cached.environment = ccache_environment(command, conditions.environment, base);
  cached.environment[k_context_variable] = miss_file.string();
  const Path statistics = Path(miss_file).replace_extension(".stats");
  const bool has_remote = cached.environment.contains(k_remote_variable);
  if (has_remote) cached.environment["CCACHE_STATSLOG"] = statistics.string();
  Words argv{ccache};
  append(argv, command.compiler);
  Attempt attempt = run_program(argv, cached);

  const std::string result = take_file(miss_file);
  const std::string counters = has_remote ? take_file(statistics) : "";
  attempt.remote_failed =
      has_text(counters, "_storage_error\n") || has_text(counters, "_storage_timeout\n");
  attempt.was_left_out = result.ends_with(k_left_out);
  if (attempt.was_left_out) return attempt;
  const bool is_compilers_failure = result.ends_with(k_failed) || attempt.exit.was_killed();
  if (!attempt.exit.ok() && !is_compilers_failure) {
    attempt.was_left_out = conditions.only_looks;
    return conditions.only_looks ? attempt : bypass(command, conditions);
  }
  const bool is_hit = attempt.exit.ok() && !result.ends_with(k_passed);
  attempt.cache_result = is_hit ? CacheResult::hit : CacheResult::miss;
  if (attempt.exit.ok() && !base.empty()) {
    const Path here = std::filesystem::current_path();
    repair_depfile(command.flags,
                   {.rename = [&](const std::string& name) { return absolute_again(name, here); }});
  }
  return attempt;
}

Attempt compile_with_sccache(const std::string& sccache, const Command& command,
                             const Context& context, const Conditions& conditions) {
  const bool trusted =
      command.is_plain_host_compile() ||
      (command.identity.kind == compile::CompilerKind::nvcc && !context.cache_is_old);
  if (!trusted) return bypass(command, conditions);
  Command chained = command;
  chained.wrappers.push_back(sccache);
  Conditions cached{
      .environment = conditions.environment, .hold_output = true, .on_tick = conditions.on_tick};
  cached.environment["SCCACHE_C_CUSTOM_CACHE_BUSTER"] +=
      hidden_inputs_digest(command, conditions.environment);
  Attempt attempt = compile_directly(chained, cached);
  const bool is_broken =
      has_text(attempt.err, "sccache: error") || has_text(attempt.err, "sccache: encountered");
  if (!attempt.exit.ok() && (is_broken || attempt.err.empty())) return bypass(command, conditions);
  attempt.ran_elsewhere = true;
  return attempt;
}

}  // namespace

std::string chosen_cache(const Command& command, const Context& context) {
  return command.cache.empty() ? context.cache.string() : command.cache;
}

bool can_look_up(const Command& command, const Context& context) {
  const std::string cache = chosen_cache(command, context);
  return !cache.empty() && !is_sccache(cache) && is_cacheable(command) &&
         !os::find_program(cache, os::environment()).empty();
}

Attempt attempt_compile(const Command& command, const Context& context,
                        const Conditions& conditions) {
  const std::string cache = chosen_cache(command, context);
  if (cache.empty()) return compile_directly(command, conditions);
  if (os::find_program(cache, conditions.environment).empty()) return bypass(command, conditions);
  if (!is_cacheable(command)) {
    // For a host compiler the cache's own defaults are right.
    Command as_typed = command;
    if (command.is_plain_host_compile() && !command.cache.empty())
      as_typed.wrappers.push_back(cache);
    return bypass(as_typed, conditions);
  }
  return is_sccache(cache) ? compile_with_sccache(cache, command, context, conditions)
                           : compile_with_ccache(cache, command, context, conditions);
}

os::Exit compile_on_miss(const Context& context, Environment environment) {
  const Path miss_file = lookup(environment, k_context_variable);
  if (!context.miss || context.miss->compiler.empty())
    throw failure(format("cannot read {}", miss_file));
  if (context.miss->only_looks) {
    os::append_to_file(miss_file, k_left_out);
    return {.code = k_exit_failed};
  }
  for (const std::string& name : {k_context_variable, {"CCACHE_PREFIX"}, k_remote_variable})
    environment.erase(name);
  Command command = read_command(context.miss->compiler, environment, context.compilers);
  command.wrappers = context.miss->wrappers;

  const Path base = base_folder(context);
  const Path here = std::filesystem::current_path();
  const auto share_between_checkouts = [&](compile::Repair& repair) {
    if (base.empty()) return;
    if (command.flags.has_device_debug_info || mentions_roots(command.flags.output, context))
      repair.more_prerequisites.push_back(context.roots_file.generic_string());
    repair.rename = [&](const std::string& name) { return relative_within(name, base, here); };
  };
  const Compiled compiled =
      compile_directly(command, {environment, context.miss->extra_flag}, share_between_checkouts);
  os::append_to_file(miss_file, compiled.exit.ok() ? k_passed : k_failed);
  // An object with an incomplete list of headers must not be stored; it is compiled again instead.
  return compiled.repaired ? compiled.exit : os::Exit{.code = k_exit_failed};
}

}  // namespace gpubuild::launch
