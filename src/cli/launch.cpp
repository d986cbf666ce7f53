// `gpubuild launch` stands before each command of a build:
//
//   launch [LAUNCHER...] COMPILER ARGS...   a compile: see compiler/launcher.hpp
//   launch --part FOLDER INDEX ...          one GPU's part of that
//   launch --link PROGRAM ARGS...           waits its turn
//   launch --turn|--recipe|--exports ...    for a custom command: see driver/custom_command.hpp
//   launch --check FOLDER COMPILER ARGS...  for a try_compile: see configure/checks.hpp
//   launch --exec COMPILER ARGS...          under `gpubuild exec`: see driver/exec/exec.hpp
//   launch --identify .EXT COMPILER ARGS... prints a digest, for toolchains/answers.cmake
//
// It prints the command's output, and ends as the command did.
#include <cstdio>

#include "gpubuild/base/os/process_tree.hpp"
#include "gpubuild/base/os/system.hpp"
#include "gpubuild/builddir/update.hpp"
#include "gpubuild/cli/commands.hpp"
#include "gpubuild/cli/report/messages.hpp"
#include "gpubuild/compiler/compile.hpp"
#include "gpubuild/compiler/launcher.hpp"
#include "gpubuild/compiler/variant.hpp"
#include "gpubuild/configure/checks.hpp"
#include "gpubuild/driver/custom_command.hpp"
#include "gpubuild/driver/exec/exec.hpp"

namespace gpubuild::cli {
namespace {

using compiler::Context;
// Nothing if the job was cancelled.
using Launched = std::optional<compiler::CompileResult>;

std::string all_input() {
  std::string text;
  for (int byte = 0; (byte = std::getchar()) != EOF;) text += static_cast<char>(byte);
  return text;
}

Launched launch_turn(const Words& words, const Context& context) {
  const bool reads_input = !words.empty() && words[0] == "-";
  const std::string outputs = reads_input ? all_input() : words.empty() ? "" : words[0];
  const Path first = split_once(outputs, ",").first;
  const os::ProcessId shell = os::parent_process();
  if (driver::await_shells_turn(shell, first.empty() ? first : absolute_here(first), context))
    return compiler::CompileResult();
  if (!reads_input) return std::nullopt;
  driver::note_cancelled(shell, context);
  return compiler::CompileResult{.err = format("{}\n", compiler::k_cancelled_line)};
}

Launched launch_recipe(const Words& words, const Context& context) {
  const auto shell = parse_integer(words[0]);
  if (!shell || words.size() != 2) throw usage_error("usage: gpubuild launch --recipe PID TARGET");
  const std::string line =
      replace_all(read_file(format("/proc/{}/cmdline", *shell)).value_or(""), {"\0", 1}, " ");
  // The jobserver's token is taken before the turn: a shell that waited for a token during its turn
  // could hold up the Make that has the token.
  os::print(os::Channel::output, driver::share_jobserver(context, line));
  if (!driver::await_shells_turn(*shell, absolute_from(context.build_dir, words[1]), context))
    return std::nullopt;
  return compiler::CompileResult{.out = driver::recipe_preamble(context, line)};
}

Launched launch_part(const Words& words, const Context& context) {
  const auto index = words.size() > 2 ? parse_integer(words[1]) : std::nullopt;
  if (!index) throw usage_error("usage: gpubuild launch --part FOLDER INDEX COMPILER ARGS...");
  return compiler::launch_part(words[0], static_cast<size_t>(*index),
                               {words.begin() + 2, words.end()}, context);
}

Launched launch_in_mode(const std::string& mode, const Words& words) {
  if (mode == "--check") return configure::launch_check(words[0], {words.begin() + 1, words.end()});
  if (mode == "--exec") return exec::launch_from_shim(words);
  if (mode == "--identify")
    return compiler::CompileResult{.out =
                                       compilers_digest({words.begin() + 1, words.end()}, words[0],
                                                        os::environment(), compiler::Ask::any)};
  const Context context = compiler::read_context(os::environment());
  if (mode == "--part") return launch_part(words, context);
  if (mode == "--turn") return launch_turn(words, context);
  if (mode == "--link") return compiler::launch_link(words, context);
  if (mode == "--recipe") return launch_recipe(words, context);
  if (mode == "--exports") {
    return compiler::CompileResult{.out = driver::was_cancelled(context)
                                              ? format("exit {}", compiler::k_exit_cancelled)
                                              : driver::shell_exports(context)};
  }
  return compiler::launch_compile(compiler::as_variant(words, os::environment()), context);
}

int leave_after(const Launched& result) {
  if (!result) {
    os::print(os::Channel::error, format("{}\n", compiler::k_cancelled_line));
    return compiler::k_exit_cancelled;
  }
  os::print(os::Channel::output, result->out);
  os::print(os::Channel::error, result->err);
  if (result->exit.signal != 0) os::die_of(result->exit.signal);
  return result->exit.code;
}

}  // namespace

int launch(const Words& words) {
  const std::string mode = words.empty() || !words[0].starts_with("--") ? "" : words[0];
  const Words rest(words.begin() + (mode.empty() ? 0 : 1), words.end());
  const bool is_complete =
      mode == "--turn" || mode == "--exports" ||
      ((mode == "--check" || mode == "--identify") && rest.size() > 1) ||
      (!rest.empty() && contains(Words{"", "--", "--link", "--recipe", "--part", "--exec"}, mode));
  if (!is_complete) {
    throw usage_error("launch takes a compiler and its arguments",
                      "use it as in -DCMAKE_CUDA_COMPILER_LAUNCHER='gpubuild;launch;ccache'");
  }
  try {
    return leave_after(launch_in_mode(mode, rest));
  } catch (const Error& error) {
    constexpr int k_exit_not_found = 127;
    if (error.exit_status() > k_exit_signal) os::die_of(error.exit_status() - k_exit_signal);
    throw Error(error.exit_status() == k_exit_host ? k_exit_not_found : error.exit_status(),
                error.what(), error.hint());
  }
}

}  // namespace gpubuild::cli
