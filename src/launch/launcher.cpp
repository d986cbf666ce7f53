#include "gpubuild/launch/launcher.hpp"

#include <cstdio>

#include "compile_jobs.hpp"
#include "gpubuild/launch/check.hpp"
#include "gpubuild/launch/custom_command.hpp"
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

int leave_after(const std::optional<Attempt>& attempt) {
  if (!attempt) return leave_cancelled();
  os::print(os::Channel::output, attempt->out);
  os::print(os::Channel::error, attempt->err);
  return leave_as(attempt->exit);
}

int launch_compile(const Words& words, const Context& context) {
  const Command command = read_command(words, os::environment(), context.compilers);
  if (context.build_dir.empty() && !context.takes_turns && command.cache.empty() &&
      !needs_repair(command)) {
    return os::replace_process({full_command(command),
                                {},
                                compilers_environment(command, context, os::environment()),
                                false});
  }
  return leave_after(run_compile(words, command, context));
}

int launch_part(const Words& words, const Context& context) {
  const auto index = words.size() > 2 ? parse_integer(words[1]) : std::nullopt;
  if (!index) throw usage_error("usage: gpubuild launch --part FOLDER INDEX COMPILER ARGS...");
  return leave_after(
      run_part(words[0], static_cast<size_t>(*index), {words.begin() + 2, words.end()}, context));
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

int launch(const Words& words, const BeforeCustomCommand& before) {
  const std::string mode = words.empty() || !words[0].starts_with("--") ? "" : words[0];
  const Words rest(words.begin() + (mode.empty() ? 0 : 1), words.end());
  const bool is_complete =
      mode == "--turn" || mode == "--exports" || (mode == "--check" && rest.size() > 1) ||
      (!rest.empty() && contains(Words{"", "--", "--link", "--recipe", "--part"}, mode));
  if (!is_complete) {
    throw usage_error("launch takes a compiler and its arguments",
                      "use it as in -DCMAKE_CUDA_COMPILER_LAUNCHER='gpubuild;launch;ccache'");
  }
  try {
    if (mode == "--check") return launch_check(rest[0], {rest.begin() + 1, rest.end()});
    const Context context = read_context(os::environment());
    if (mode == "--part") return launch_part(rest, context);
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
