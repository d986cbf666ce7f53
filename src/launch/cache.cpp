#include "cache.hpp"

#include "cache_key.hpp"
#include "gpubuild/launch/variables.hpp"
#include "gpubuild/os/file.hpp"
#include "gpubuild/os/system.hpp"
#include "gpubuild/util/error.hpp"
#include "gpubuild/util/shell_words.hpp"

namespace gpubuild::launch {
namespace {

// From the launcher before ccache to the one behind it.
const std::string k_wrappers_variable = "GPUBUILD_MISS_WRAPPERS";
const std::string k_flag_variable = "GPUBUILD_MISS_FLAG";
// From 4.10 on, ccache would have the compiler see the relative names that it hashes.
const std::string k_command_variable = "GPUBUILD_MISS_COMMAND";

// Where this build is. Names below `base` are relative in the cache, so that another checkout hits.
struct Place {
  Path file;
  Words folders;
  Path base;
};

Place read_place(const Environment& environment) {
  Place place{lookup(environment, k_place_variable)};
  place.folders = split(read_file(place.file).value_or(""), "\n");
  if (place.folders.size() != 2) return {};
  place.base = place.folders[0];
  while (!is_within(place.folders[1], place.base) && place.base.has_relative_path())
    place.base = place.base.parent_path();
  // With the root as base, the system's headers would be relative too.
  if (!place.base.has_relative_path()) place.base = place.folders[0];
  return place;
}

// Through __FILE__, for one.
bool mentions_place(const Path& object, const Place& place) {
  try {
    const os::MappedFile file(object);
    return find_where(place.folders,
                      [&](const std::string& folder) { return has_text(file.bytes(), folder); });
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

bool is_cacheable(const CompileCommand& command) {
  const CompileFlags& flags = command.flags;
  const bool wrapper_is_tool =
      find_where(command.wrappers, [](const auto& word) { return word.starts_with('-'); });
  constexpr size_t k_longest_variable = 120 << 10;  // the kernel takes 128 KiB
  if (shell_join(command.compiler).size() > k_longest_variable) return false;
  return flags.compiles_only && flags.lists_every_header && !flags.source.empty() &&
         !flags.output.empty() && !wrapper_is_tool;
}

Attempt bypass(const CompileCommand& command, const Conditions& conditions) {
  Attempt attempt = compile_directly(command, conditions);
  attempt.cache_result = CacheResult::bypass;
  return attempt;
}

Environment ccache_environment(const CompileCommand& command, const Conditions& conditions,
                               const Place& place) {
  Environment environment = conditions.environment;
  for (const char* name : {"CCACHE_NODEPEND", "CCACHE_NOCPP2", "CCACHE_COMPILER", "CCACHE_CC"})
    environment.erase(name);
  environment["CCACHE_DEPEND"] = environment["CCACHE_CPP2"] = "1";
  environment["CCACHE_COMPILERCHECK"] =
      "string:" + hidden_inputs_digest(command, conditions.environment);
  if (!place.base.empty()) environment["CCACHE_BASEDIR"] = place.base.string();

  Words wrappers = command.wrappers;
  append(wrappers, split(lookup(environment, "CCACHE_PREFIX")));
  environment[k_wrappers_variable] = shell_join(wrappers);
  environment[k_flag_variable] = conditions.extra_flag;
  environment[k_command_variable] = shell_join(command.compiler);
  // ccache splits its prefix at spaces, and looks a bare name up on PATH.
  Path self = os::own_path();
  if (has_text(self.string(), " ")) {
    environment["PATH"] += os::path_separator() + self.parent_path().string();
    self = self.filename();
  }
  environment["CCACHE_PREFIX"] = self.string();
  return environment;
}

Attempt compile_with_ccache(const std::string& ccache, const CompileCommand& command,
                            const Conditions& conditions) {
  const Place place = read_place(conditions.environment);
  const Path marker = std::filesystem::absolute(command.flags.depfile).concat(".miss");
  std::error_code ignored;
  std::filesystem::remove(marker, ignored);

  Conditions cached = conditions;
  cached.hold_output = true;
  cached.environment = ccache_environment(command, conditions, place);
  cached.environment[k_marker_variable] = marker.string();
  const Path statistics = Path(marker).replace_extension(".stats");
  const bool has_remote = cached.environment.contains(k_remote_variable);
  if (has_remote) cached.environment["CCACHE_STATSLOG"] = statistics.string();
  Words argv{ccache};
  append(argv, command.compiler);
  Attempt attempt = run_program(argv, cached);

  const std::optional<std::string> compiler_result = read_file(marker);
  std::filesystem::remove(marker, ignored);
  if (has_remote) {
    const std::string counters = read_file(statistics).value_or("");
    std::filesystem::remove(statistics, ignored);
    attempt.remote_failed =
        has_text(counters, "_storage_error\n") || has_text(counters, "_storage_timeout\n");
  }
  attempt.was_deferred = compiler_result == "deferred";
  const bool is_compilers_failure =
      compiler_result == "failed" || attempt.was_deferred || attempt.exit.was_killed();
  if (!attempt.exit.ok() && !is_compilers_failure) return bypass(command, conditions);
  attempt.cache_result = compiler_result ? CacheResult::miss : CacheResult::hit;
  if (attempt.exit.ok() && !place.base.empty()) {
    const Path here = std::filesystem::current_path();
    repair_depfile(command.flags,
                   {.rename = [&](const std::string& name) { return absolute_again(name, here); }});
  }
  return attempt;
}

Attempt compile_with_sccache(const std::string& sccache, const CompileCommand& command,
                             const Conditions& conditions) {
  const bool trusted =
      command.is_plain_host_compile() || (command.kind == CompilerKind::nvcc &&
                                          !conditions.environment.contains(k_old_cache_variable));
  if (!trusted) return bypass(command, conditions);
  CompileCommand chained = command;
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

std::string chosen_cache(const CompileCommand& command, const Environment& environment) {
  return command.cache.empty() ? lookup(environment, k_cache_variable) : command.cache;
}

Attempt compile_with_cache(const std::string& cache, const CompileCommand& command,
                           const Conditions& conditions) {
  if (os::find_program(cache, conditions.environment).empty()) return bypass(command, conditions);
  if (!is_cacheable(command)) {
    // For a host compiler the cache's own defaults are right.
    CompileCommand as_typed = command;
    if (command.is_plain_host_compile() && !command.cache.empty())
      as_typed.wrappers.push_back(cache);
    return bypass(as_typed, conditions);
  }
  const bool is_sccache = Path(cache).stem() == "sccache";
  return (is_sccache ? compile_with_sccache : compile_with_ccache)(cache, command, conditions);
}

os::Exit compile_on_miss(const Words& words, Environment environment) {
  const auto take = [&](const std::string& name) {
    std::string value = lookup(environment, name);
    environment.erase(name);
    return value;
  };
  const Words original = shell_split(take(k_command_variable));
  CompileCommand command = read_compile_command(original.empty() ? words : original, environment);
  command.wrappers = shell_split(take(k_wrappers_variable));
  const Path marker = take(k_marker_variable);
  const std::string extra_flag = take(k_flag_variable);
  for (const std::string& name : {std::string("CCACHE_PREFIX"), k_remote_variable}) take(name);
  if (environment.contains(k_defer_variable)) {
    os::append_to_file(marker, "deferred");
    return {.code = k_exit_failed};
  }

  const Place place = read_place(environment);
  const Path here = std::filesystem::current_path();
  const Compiled compiled =
      compile_directly(command, {environment, extra_flag}, [&](Repair& repair) {
        if (place.base.empty()) return;
        // Depending on this file, which differs between checkouts, keeps the object from the
        // others.
        if (command.flags.has_device_debug_info || mentions_place(command.flags.output, place)) {
          repair.more_prerequisites.push_back(place.file.generic_string());
        }
        repair.rename = [&](const std::string& name) {
          return relative_within(name, place.base, here);
        };
      });
  os::append_to_file(marker, compiled.exit.ok() ? "passed" : "failed");
  // An object with an incomplete list of headers must not be stored; it is compiled again instead.
  return compiled.repaired ? compiled.exit : os::Exit{.code = k_exit_failed};
}

}  // namespace gpubuild::launch
