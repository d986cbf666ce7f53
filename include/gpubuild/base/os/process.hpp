// Running other programs, never through a shell.
#pragma once

#include <chrono>
#include <functional>
#include <memory>

#include "gpubuild/base/environment.hpp"
#include "gpubuild/base/files.hpp"
#include "gpubuild/base/text.hpp"

namespace gpubuild::os {

using ProcessId = int64_t;

inline constexpr int k_kill_signal = 9;

struct Command {
  Words argv;
  Path cwd;         // empty: ours
  Environment env;  // on top of ours, if that is inherited
  bool inherit_environment = true;
};

struct Exit {
  int code = 0;
  int signal = 0;  // not 0 if a signal ended the process
  bool timed_out = false;

  bool ok() const { return code == 0 && signal == 0; }
  // Whether SIGKILL ended it, as when memory runs out, or a shell in between reports that.
  bool was_killed() const { return signal == k_kill_signal || code == 128 + k_kill_signal; }
  // "exit status 2", "signal 9".
  std::string describe() const;
};

using OutputHandler = std::function<void(std::string_view)>;

struct RunOptions {
  // Gets standard output, and standard error unless that has its own handler. With neither, the
  // child shares all our streams; otherwise its input is empty, unless `shares_input` is set.
  OutputHandler on_output;
  OutputHandler on_error;
  std::function<void(ProcessId)> on_start;
  // Called ten times a second.
  std::function<void()> on_tick;
  std::chrono::milliseconds timeout{0};  // 0: none
  bool shares_input = false;
  // The child takes its output for a terminal, where the system can pretend one.
  bool wants_terminal = false;
  // Everything that the child starts ends with it, even if gpubuild is killed outright.
  bool is_guarded = false;
  bool even_if_stopping = false;  // for a command that tidies up after an interruption
};

// A running program, which the loop serves. Any number can run at once.
class Child {
public:
  // Starts the program, or throws a host error. `on_tick` and `timeout` are left to `run`.
  Child(const Command& command, const RunOptions& options);
  Child(const Child&) = delete;
  // Stops the program if it still runs.
  ~Child();

  ProcessId id() const;
  // How it ended; nothing until it has ended and all its output has been forwarded.
  std::optional<Exit> exit() const;
  // Gives the process tree a moment to remove half-written files, then kills what is left.
  void stop(int signal);
  // Kills the process tree without waiting: a process that is stuck in a driver may never end.
  void kill();

private:
  struct State;
  std::shared_ptr<State> m_state;
};

// Tells when a process that is not our child has ended. Where the system cannot, it stays silent.
class ProcessWatch {
public:
  ProcessWatch(ProcessId process, std::function<void()> on_end);

private:
  struct State;
  std::shared_ptr<State> m_state;
};

// Runs the command to its end. Throws a host error if it cannot be started. If gpubuild is told to
// stop meanwhile, ends the command and all that it started, and throws an Error with status 128+N.
Exit run(const Command& command, const RunOptions& options);

// Sleeps while the loop runs. Throws as `run` does if gpubuild is told to stop.
void sleep(std::chrono::milliseconds time);

struct Captured {
  Exit exit;
  std::string output;  // both streams

  // Appends to the output up to a limit, so that an endless one cannot fill the memory.
  void keep(std::string_view text) {
    constexpr size_t k_most_kept = 8 << 20;
    if (output.size() < k_most_kept) output += text;
  }
};

// As run, but a program that cannot be started is exit status 127 with the reason as its output.
Captured capture(const Command& command, std::chrono::milliseconds timeout,
                 const std::function<void()>& on_tick = {});

// Becomes the command where the system can; elsewhere runs it and returns its exit status.
int replace_process(const Command& command);
// Ends this process as the signal would have.
[[noreturn]] void die_of(int signal);

// Call once, before run. From then on Ctrl-C and its relatives end gpubuild with status 128+N.
void handle_stop_signals();
// Forwards those signals to the child instead, until handle_stop_signals is called again.
void pass_signals_to(ProcessId child);

}  // namespace gpubuild::os
