#include "gpubuild/launch/launcher.hpp"

#include <cstdio>

#include "gpubuild/launch/cache.hpp"
#include "gpubuild/launch/check.hpp"
#include "gpubuild/launch/custom_command.hpp"
#include "gpubuild/launch/deferred.hpp"
#include "gpubuild/os/file.hpp"
#include "gpubuild/os/process_tree.hpp"
#include "gpubuild/os/system.hpp"
#include "gpubuild/os/terminal.hpp"
#include "gpubuild/schedule/client.hpp"
#include "gpubuild/util/error.hpp"

namespace gpubuild::launch {
namespace {

using compile::Command;
using schedule::Ending;
using schedule::Order;
using schedule::Role;

int leave_as(const os::Exit& exit) {
  if (exit.signal != 0) os::die_of(exit.signal);
  return exit.code;
}

int leave_cancelled() {
  os::print(os::Channel::error, format("{}\n", k_cancelled_line));
  return k_exit_cancelled;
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
  return attempt.cache_result == schedule::CacheResult::hit ? Ending::hit
         : attempt.ran_elsewhere                            ? Ending::unmeasured
                                                            : Ending::done;
}

schedule::Report report_of(const Attempt& attempt) {
  return {ending_of(attempt), os::largest_finished_child(), attempt.cache_result,
          attempt.remote_failed};
}

std::string parallel_flag(const Command& command, const Context& context) {
  const bool fits = context.parallel_flag.starts_with("--threads")
                        ? command.identity.kind == compile::CompilerKind::nvcc
                        : command.is_offloading_clang();
  return fits && !command.flags.inner_jobs ? context.parallel_flag : "";
}

// A GPU compile reads its toolkit's headers, and does so again for each architecture.
int64_t size_hint_of(const compile::Flags& flags) {
  constexpr int64_t k_size_of_headers = 50'000;
  std::error_code error;
  const auto size = static_cast<int64_t>(std::filesystem::file_size(flags.source, error));
  return ((error ? 0 : size) + k_size_of_headers) * (1 + std::ssize(flags.architectures));
}

schedule::JobSpec job_for(const Command& command, const Context& context) {
  const compile::Flags& flags = command.flags;
  const int architectures = static_cast<int>(flags.architectures.size());
  int threads = flags.inner_jobs.value_or(1);
  if (threads == 0) threads = os::core_count();
  if (architectures > 0) threads = std::min(threads, architectures);
  const Path name = flags.output.empty() ? Path(command.compiler.back()) : flags.output;
  return {.process = os::current_process(),
          .name = absolute_here(name).generic_string(),
          .build_dir = context.build_dir,
          .threads = threads,
          .most_threads = parallel_flag(command, context).empty() ? threads : architectures,
          .architectures = architectures,
          .size_hint = size_hint_of(flags),
          .may_hit = can_look_up(command, context)};
}

// An object whose time is not ours, as on a file server with another clock, is left as it is.
Attempt compile_and_backdate(const Command& command, const Context& context,
                             const Conditions& conditions) {
  const os::FileTime started = std::chrono::system_clock::now();
  Attempt attempt = attempt_compile(command, context, conditions);
  const auto times = attempt.exit.ok() ? os::times_of(command.flags.output) : std::nullopt;
  if (times && times->modified > started && times->modified <= std::chrono::system_clock::now() &&
      is_file(command.flags.output)) {
    os::set_modified(command.flags.output, started);
  }
  return attempt;
}

// Nothing if the job was cancelled. `defers`: a miss is not compiled here.
std::optional<Attempt> compile_in_turn(const Command& command, const Context& context,
                                       Conditions conditions, bool defers) {
  schedule::Client client(context.socket_file);
  const schedule::JobSpec spec = job_for(command, context);
  const schedule::JobId job = client.submit(spec);
  // A compiler that is stopped leaves its temporary files, so they go where the build removes
  // them. sccache's server would outlive that folder.
  if (context.takes_turns && Path(chosen_cache(command, context)).stem() != "sccache") {
    for (const char* name : {"TMPDIR", "TMP", "TEMP"})
      conditions.environment[name] = context.socket_file.parent_path().string();
  }
  conditions.hold_output = context.takes_turns;
  for (Attempt attempt;; client.report(job, report_of(attempt))) {
    const Order order = client.await_order().body;
    if (order.kind == Order::Kind::cancel) return std::nullopt;
    if (order.kind == Order::Kind::over) return attempt;
    if (!order.uses_remote_cache) conditions.environment.erase(k_remote_variable);
    conditions.only_looks = defers || order.kind == Order::Kind::look_up;
    conditions.extra_flag = order.threads > spec.threads
                                ? format("{}{}", parallel_flag(command, context), order.threads)
                                : "";
    attempt = compile_and_backdate(command, context, conditions);
  }
}

int launch_compile(const Words& words, const Context& context) {
  const Command command = read_command(words, os::environment(), context.compilers);
  const Conditions conditions{compilers_environment(command, context, os::environment())};
  const bool is_cached = !chosen_cache(command, context).empty();
  if (context.build_dir.empty() && !context.takes_turns && !is_cached && !needs_repair(command))
    return os::replace_process({full_command(command), {}, conditions.environment, false});

  // What has been to the cluster before, and did not come back, is compiled here.
  const Path output = absolute_here(command.flags.output);
  const Path deferral =
      context.deferral_folder.empty() ? Path() : deferral_file(context.deferral_folder, output);
  const bool defers = !deferral.empty() && !path_exists(deferral);
  const bool reports = context.takes_turns || (is_cached && !context.socket_file.empty());
  const auto attempt = reports ? compile_in_turn(command, context, conditions, defers)
                               : compile_and_backdate(command, context, conditions);
  if (!attempt) return leave_cancelled();
  if (attempt->was_left_out) {
    write_deferred(deferral, {std::filesystem::current_path(), output,
                              static_cast<int>(command.flags.architectures.size()), words});
  }
  os::print(os::Channel::output, attempt->out);
  os::print(os::Channel::error, attempt->err);
  return leave_as(attempt->exit);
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

int launch_link(const Words& argv, const Context& context) {
  const Environment environment = compilers_environment({}, context, os::environment());
  if (!context.takes_turns) return os::replace_process({argv, {}, environment, false});
  schedule::Client client(context.socket_file);
  const schedule::JobId job =
      client.submit({Role::link, os::current_process(),
                     absolute_here(linked_file(argv)).generic_string(), context.build_dir});
  for (os::Exit exit;;) {
    const Order::Kind order = client.await_order().body.kind;
    if (order == Order::Kind::cancel) return leave_cancelled();
    if (order == Order::Kind::over) return leave_as(exit);
    exit = run_program(argv, {environment}).exit;
    // Running an archiver twice would add its members twice.
    const bool can_retry = exit.was_killed() && contains(argv, "-o");
    client.report(job, {exit.ok()   ? Ending::done
                        : can_retry ? Ending::killed
                                    : Ending::failed,
                        os::largest_finished_child()});
  }
}

std::string all_input() {
  std::string text;
  for (int byte = 0; (byte = std::getchar()) != EOF;) text += static_cast<char>(byte);
  return text;
}

// False if the job was cancelled.
bool begin_custom_command(os::ProcessId shell, const Path& output, const Context& context,
                          const BeforeCustomCommand& before) {
  if (!await_shells_turn(shell, output, context)) return false;
  if (!context.build_dir.empty() && !output.empty()) before(context.build_dir, output);
  return true;
}

int launch_turn(const Words& words, const Context& context, const BeforeCustomCommand& before) {
  const std::string outputs = words.empty() ? "" : words[0] == "-" ? all_input() : words[0];
  const Path first = split_once(outputs, ",").first;
  const bool may_run = begin_custom_command(
      os::parent_process(), first.empty() ? first : absolute_here(first), context, before);
  return may_run ? 0 : leave_cancelled();
}

int launch_recipe(const Words& words, const Context& context, const BeforeCustomCommand& before) {
  const auto shell = parse_integer(words[0]);
  if (!shell || words.size() != 2) throw usage_error("usage: gpubuild launch --recipe PID TARGET");
  if (!begin_custom_command(*shell, absolute_from(context.build_dir, words[1]), context, before))
    return leave_cancelled();
  const std::string argv = read_file(format("/proc/{}/cmdline", *shell)).value_or("");
  os::print(os::Channel::output, recipe_preamble(context, replace_all(argv, {"\0", 1}, " ")));
  return 0;
}

}  // namespace

bool is_called_by_cache() {
  return lookup(os::environment(), k_context_variable).ends_with(k_miss_extension);
}

int launch(const Words& words, const BeforeCustomCommand& before) {
  const std::string mode = words.empty() || !words[0].starts_with("--") ? "" : words[0];
  const Words rest(words.begin() + (mode.empty() ? 0 : 1), words.end());
  const bool is_complete = mode == "--turn" || mode == "--exports" ||
                           (mode == "--check" && rest.size() > 1) ||
                           (!rest.empty() && contains(Words{"", "--", "--link", "--recipe"}, mode));
  if (!is_complete && !is_called_by_cache()) {
    throw usage_error("launch takes a compiler and its arguments",
                      "use it as in -DCMAKE_CUDA_COMPILER_LAUNCHER='gpubuild;launch;ccache'");
  }
  try {
    if (mode == "--check") return launch_check(rest[0], {rest.begin() + 1, rest.end()});
    const Context context = read_context(os::environment());
    if (is_called_by_cache()) return leave_as(compile_on_miss(context, os::environment()));
    if (mode == "--turn") return launch_turn(rest, context, before);
    if (mode == "--link") return launch_link(rest, context);
    if (mode == "--recipe") return launch_recipe(rest, context, before);
    if (mode == "--exports") return os::print(os::Channel::output, shell_exports(context)) ? 0 : 1;
    return launch_compile(rest, context);
  } catch (const Error& error) {
    constexpr int k_exit_not_found = 127;
    if (error.exit_status() > k_exit_signal) os::die_of(error.exit_status() - k_exit_signal);
    throw Error(error.exit_status() == k_exit_host ? k_exit_not_found : error.exit_status(),
                error.what(), error.hint());
  }
}

}  // namespace gpubuild::launch
