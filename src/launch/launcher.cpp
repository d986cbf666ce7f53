#include "gpubuild/launch/launcher.hpp"

#include "cache.hpp"
#include "gpubuild/launch/deferred.hpp"
#include "gpubuild/launch/variables.hpp"
#include "gpubuild/os/process_tree.hpp"
#include "gpubuild/os/system.hpp"
#include "gpubuild/os/terminal.hpp"
#include "gpubuild/schedule/client.hpp"
#include "gpubuild/util/error.hpp"

namespace gpubuild::launch {
namespace {

using schedule::Ending;
using schedule::Role;

int leave_as(const os::Exit& exit) {
  if (exit.signal != 0) os::die_of(exit.signal);
  return exit.code;
}

// A compiler driver outlives the pass that the system killed, and says so in its own words.
bool was_killed(const Attempt& attempt) {
  if (attempt.exit.was_killed()) return true;
  for (const std::string_view line : lines(attempt.err)) {
    const auto [speaker, message] = split_once(line, ":");
    const bool is_about_source = line.starts_with(' ') || has_text(speaker, "(") ||
                                 (!message.empty() && is_digit(message[0]));
    for (const char* phrase :
         {"Killed signal terminated program", "unable to execute command: Killed",
          "died due to signal 9", "internal compiler error: Killed"}) {
      if (!is_about_source && has_text(line, phrase)) return true;
    }
  }
  return false;
}

Ending ending_of(const Attempt& attempt) {
  if (!attempt.exit.ok()) return was_killed(attempt) ? Ending::killed : Ending::failed;
  return attempt.cache_result == CacheResult::hit ? Ending::hit
         : attempt.ran_elsewhere                  ? Ending::unmeasured
                                                  : Ending::done;
}

std::string parallel_flag(const CompileCommand& command, const Environment& environment) {
  const std::string flag = lookup(environment, k_parallel_flag_variable);
  const bool fits = flag.starts_with("--threads") ? command.kind == CompilerKind::nvcc
                                                  : command.is_offloading_clang();
  return fits && !command.flags.inner_jobs ? flag : "";
}

// A GPU compile reads its toolkit's headers, and does so again for each architecture.
int64_t bulk_of(const CompileFlags& flags) {
  constexpr int64_t k_bulk_of_headers = 50'000;
  std::error_code error;
  const auto size = static_cast<int64_t>(std::filesystem::file_size(flags.source, error));
  return ((error ? 0 : size) + k_bulk_of_headers) * (1 + std::ssize(flags.architectures));
}

schedule::Request compile_request(const CompileCommand& command, const Environment& environment) {
  const CompileFlags& flags = command.flags;
  const int architectures = static_cast<int>(flags.architectures.size());
  int threads = flags.inner_jobs.value_or(1);
  if (threads == 0) threads = os::core_count();
  if (architectures > 0) threads = std::min(threads, architectures);
  const Path name = flags.output.empty() ? Path(command.compiler.back()) : flags.output;
  return {Role::compile,
          os::current_process(),
          absolute_here(name).generic_string(),
          threads,
          parallel_flag(command, environment).empty() ? threads : std::max(1, architectures),
          std::max(1, architectures),
          bulk_of(flags)};
}

Environment compilers_environment(const CompileCommand& command, const Environment& ours) {
  Environment environment = ours;
  // A launcher further down the chain is part of this job.
  for (const std::string& name :
       {schedule::k_scheduler_variable, k_cache_variable, k_tally_variable})
    environment.erase(name);
  if (!command.flags.hipcc_targets.empty())
    environment["HCC_AMDGPU_TARGET"] = command.flags.hipcc_targets;
  return environment;
}

// Empty unless this build leaves its compiles to a cluster.
Path deferral_of(const CompileCommand& command, const Environment& ours) {
  const Path folder = lookup(ours, k_defer_variable);
  return folder.empty() ? Path() : deferral_file(folder, absolute_here(command.flags.output));
}

void record(const Attempt& attempt, const CompileCommand& command, const Words& words,
            const Environment& ours) {
  const Tally tally(lookup(ours, k_tally_variable));
  if (attempt.remote_failed) tally.add_remote_failure();
  if (!attempt.was_deferred) return tally.add(attempt.cache_result);
  write_deferred(deferral_of(command, ours),
                 {std::filesystem::current_path(), absolute_here(command.flags.output),
                  static_cast<int>(command.flags.architectures.size()), words});
}

int compile(const Words& words, const Environment& ours) {
  const CompileCommand command = read_compile_command(words, ours);
  const std::string cache = chosen_cache(command, ours);
  const bool is_scheduled = ours.contains(schedule::k_scheduler_variable);
  Conditions conditions{.environment = compilers_environment(command, ours),
                        .hold_output = is_scheduled};
  if (!is_scheduled && cache.empty() && !needs_repair(command)) {
    return os::replace_process({full_command(command), {}, conditions.environment, false});
  }

  const auto attempt_once = [&] {
    // Asked only when the turn has come, since the answers change during a build.
    if (Tally(lookup(ours, k_tally_variable)).has_remote_failure())
      conditions.environment.erase(k_remote_variable);
    const bool was_sent_before = path_exists(deferral_of(command, ours));
    if (was_sent_before) conditions.environment.erase(k_defer_variable);
    return cache.empty() ? compile_directly(command, conditions)
                         : compile_with_cache(cache, command, conditions);
  };
  Attempt attempt;
  if (is_scheduled) {
    const schedule::Request request = compile_request(command, ours);
    schedule::Client client(ours, request);
    conditions.on_tick = [&] { client.check_connection(); };
    // A compiler that is stopped leaves its temporary files, so they go where the build removes
    // them. sccache's server would outlive that folder.
    for (const char* name : {"TMPDIR", "TMP", "TEMP"}) {
      if (Path(cache).stem() != "sccache")
        conditions.environment[name] = client.scratch_folder().string();
    }
    for (std::optional<int> threads = client.await_turn(); threads;
         threads = client.report(ending_of(attempt))) {
      conditions.extra_flag =
          *threads > request.threads ? format("{}{}", parallel_flag(command, ours), *threads) : "";
      attempt = attempt_once();
    }
  } else {
    attempt = attempt_once();
  }
  record(attempt, command, words, ours);
  os::print(os::Channel::output, attempt.out);
  os::print(os::Channel::error, attempt.err);
  return leave_as(attempt.exit);
}

// The file that a linker or archiver writes.
std::string linked_file(const Words& argv) {
  const auto option = std::find(argv.begin(), argv.end() - 1, "-o");
  if (option != argv.end() - 1) return option[1];
  for (const std::string& word : argv) {
    if (lower(word).starts_with("/out:")) return word.substr(word.find(':') + 1);
  }
  const std::string* archive =
      find_where(argv, [](const auto& word) { return word.ends_with(".a"); });
  return format("{} ({})", archive != nullptr ? *archive : argv.back(), Path(argv[0]).filename());
}

int link(const Words& argv, Environment environment) {
  if (!environment.contains(schedule::k_scheduler_variable)) return os::replace_process({argv});
  schedule::Client client(environment, {Role::link, os::current_process(),
                                        absolute_here(linked_file(argv)).generic_string()});
  environment.erase(schedule::k_scheduler_variable);
  const Conditions conditions{.environment = environment,
                              .on_tick = [&] { client.check_connection(); }};
  os::Exit exit;
  // Running an archiver twice would add its members twice.
  const auto ending = [&] {
    return exit.ok()                                   ? Ending::done
           : exit.was_killed() && contains(argv, "-o") ? Ending::killed
                                                       : Ending::failed;
  };
  for (auto turn = std::optional(client.await_turn()); turn; turn = client.report(ending()))
    exit = run_program(argv, conditions).exit;
  return leave_as(exit);
}

// A custom command may use any feature of the shell, so it runs after the launcher, not under it.
int wait_for_shell(const Words& names, const Environment& environment) {
  if (!environment.contains(schedule::k_scheduler_variable)) return 0;
  const std::string name(names.empty() ? "command" : split_once(names[0], ",").first);
  schedule::Client(environment,
                   {Role::custom, os::parent_process(), absolute_here(name).generic_string()})
      .await_turn();
  return 0;
}

}  // namespace

bool is_called_by_cache() {
  return os::environment().contains(k_marker_variable);
}

int launch(const Words& words) {
  const std::string mode = words.empty() || !words[0].starts_with("--") ? "" : words[0];
  const Words rest(words.begin() + (mode.empty() ? 0 : 1), words.end());
  if (mode == "--turn") return wait_for_shell(rest, os::environment());
  if (rest.empty() || !contains(Words{"", "--", "--link"}, mode)) {
    throw usage_error("launch takes a compiler and its arguments",
                      "use it as in -DCMAKE_CUDA_COMPILER_LAUNCHER='gpubuild;launch;ccache'");
  }
  try {
    if (mode == "--link") return link(rest, os::environment());
    if (is_called_by_cache()) return leave_as(compile_on_miss(rest, os::environment()));
    return compile(rest, os::environment());
  } catch (const Error& error) {
    constexpr int k_exit_not_found = 127;
    if (error.exit_status() > k_exit_signal) os::die_of(error.exit_status() - k_exit_signal);
    throw Error(error.exit_status() == k_exit_host ? k_exit_not_found : error.exit_status(),
                error.what(), error.hint());
  }
}

}  // namespace gpubuild::launch
