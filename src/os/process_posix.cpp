#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <thread>
#include <utility>

#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/prctl.h>
#endif

#include "boost_process.hpp"
#include "descriptor_posix.hpp"
#include "gpubuild/os/process.hpp"
#include "gpubuild/os/process_tree.hpp"
#include "gpubuild/os/system.hpp"
#include "gpubuild/util/error.hpp"

namespace gpubuild::os {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::milliseconds;

constexpr int k_tick_ms = 100;
constexpr milliseconds k_time_to_clean_up{3000};

std::atomic<int> g_stop_signal{0};
std::atomic<int> g_commands_running{0};
int g_wake_reader = -1;
int g_wake_writer = -1;

void on_signal(int signal) {
  if (signal != SIGCHLD) {
    // Everything on disk is replaced atomically, so only children need a careful stop.
    if (g_commands_running == 0) _exit(k_exit_signal + signal);
    int none = 0;
    g_stop_signal.compare_exchange_strong(none, signal);
  }
  const int saved = errno;
  [[maybe_unused]] const auto ignored = write(g_wake_writer, "", 1);
  errno = saved;
}

struct CommandRunning {
  CommandRunning() { ++g_commands_running; }
  ~CommandRunning() { --g_commands_running; }
};

// Reads one of the child's streams.
struct Stream {
  Pipe pipe;
  const OutputHandler* handler;

  // Hands on one block; false when nothing is there now.
  bool forward() {
    std::array<char, 65536> block;
    const ssize_t size = read(pipe.reader.get(), block.data(), block.size());
    if (size > 0) (*handler)({block.data(), static_cast<size_t>(size)});
    if (size == 0) pipe.reader.reset();
    return size > 0;
  }
};

Words environment_entries(const Environment& environment) {
  Words entries;
  for (const auto& [name, value] : environment) entries.push_back(format("{}={}", name, value));
  return entries;
}

pid_t spawn(const Command& command, bool shares_input, std::vector<Stream>& streams) {
  const Environment environment = environment_of(command);
  const Path program = program_to_run(command, environment);
  Words entries = environment_entries(environment);
  std::vector<char*> envp = pointers_to(entries);

  const auto in_child = [&](auto&) {
#ifdef __linux__
    prctl(PR_SET_PDEATHSIG, SIGTERM);  // the build stops even if gpubuild is killed outright
#endif
    if (!streams.empty()) {
      if (!shares_input) dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
      dup2(streams.front().pipe.writer.get(), STDOUT_FILENO);
      dup2(streams.back().pipe.writer.get(), STDERR_FILENO);
    }
    if (!command.cwd.empty() && chdir(command.cwd.c_str()) != 0) _exit(127);
  };
  std::error_code error;
  bp::child child(
      bp::exe = program.string(), bp::args = Words(command.argv.begin() + 1, command.argv.end()),
      bp::extend::on_setup = [&](auto& executor) { executor.env = envp.data(); },
      bp::extend::on_exec_setup = in_child, error);
  if (error) throw host_error(format("cannot run {}: {}", program, error.message()));
  child.detach();
  for (Stream& stream : streams) stream.pipe.writer.reset();
  return child.id();
}

std::optional<Exit> reap(pid_t child, int flags) {
  int status = 0;
  if (waitpid(child, &status, flags) != child) return std::nullopt;
  return WIFSIGNALED(status) ? Exit{.signal = WTERMSIG(status)} : Exit{.code = WEXITSTATUS(status)};
}

void wait_for_news(std::vector<Stream>& streams) {
  std::vector<pollfd> watched{{g_wake_reader, POLLIN, 0}};
  for (const Stream& stream : streams) watched.push_back({stream.pipe.reader.get(), POLLIN, 0});
  const bool can_be_woken = std::any_of(watched.begin(), watched.end(),
                                        [](const pollfd& entry) { return entry.fd >= 0; });
  poll(watched.data(), watched.size(), can_be_woken ? k_tick_ms : 1);
  std::array<char, 64> wakes;
  [[maybe_unused]] const auto ignored = read(g_wake_reader, wakes.data(), wakes.size());
  for (Stream& stream : streams) stream.forward();
}

// Lets the build tools remove their half-written files, then ends whatever is left.
void stop_everything(pid_t child, std::vector<Stream>& streams) {
  const std::vector<ProcessId> all = descendants(current_process());
  kill(child, g_stop_signal == SIGINT || g_stop_signal == SIGHUP ? g_stop_signal.load() : SIGTERM);
  for (const ProcessId process : all) {
    if (process != child) kill(static_cast<pid_t>(process), SIGTERM);
  }
  const auto deadline = Clock::now() + k_time_to_clean_up;
  while (waitpid(-1, nullptr, WNOHANG) >= 0 && Clock::now() < 2 * k_time_to_clean_up + deadline) {
    if (Clock::now() > deadline) {
      for (const ProcessId process : descendants(current_process())) kill_tree(process);
    }
    for (Stream& stream : streams) stream.forward();
    std::this_thread::sleep_for(milliseconds(1));
  }
}

}  // namespace

Exit run(const Command& command, const RunOptions& options) {
  std::vector<Stream> streams;
  for (const OutputHandler* handler : {&options.on_output, &options.on_error}) {
    if (*handler) streams.push_back({make_pipe(), handler});
  }
  const CommandRunning running;
  const pid_t child = spawn(command, options.shares_input, streams);

  const auto started = Clock::now();
  std::optional<Exit> exit;
  try {
    while ((g_stop_signal == 0 || options.even_if_stopping) && !(exit = reap(child, WNOHANG))) {
      if (options.timeout.count() != 0 && Clock::now() - started > options.timeout) {
        kill_tree(child);
        reap(child, WNOHANG);  // a process stuck in a driver may never end
        exit = Exit{.signal = SIGKILL, .timed_out = true};
        break;
      }
      wait_for_news(streams);
      if (options.on_tick) options.on_tick();
    }
  } catch (...) {
    streams.clear();
    stop_everything(child, streams);
    throw;
  }
  if (const int signal = g_stop_signal; signal != 0 && !options.even_if_stopping) {
    stop_everything(child, streams);
    throw Error(k_exit_signal + signal, "interrupted");
  }
  // A daemon that the child started may keep the pipe open, so do not wait for its end.
  for (Stream& stream : streams) {
    while (stream.forward()) continue;
  }
  return *exit;
}

int replace_process(const Command& command) {
  const Environment environment = environment_of(command);
  const Path program = program_to_run(command, environment);
  Words argv = command.argv;
  Words entries = environment_entries(environment);
#ifdef __linux__
  prctl(PR_SET_CHILD_SUBREAPER, 0);
#endif
  execve(program.c_str(), pointers_to(argv).data(), pointers_to(entries).data());
  throw host_error(format("cannot run {}: {}", program, std::strerror(errno)));
}

void die_of(int signal) {
  const rlimit no_core_file{};  // the crash was the child's
  setrlimit(RLIMIT_CORE, &no_core_file);
  std::signal(signal, SIG_DFL);
  raise(signal);
  _exit(k_exit_signal + signal);
}

void handle_stop_signals() {
  static Pipe wake = make_pipe();
  fcntl(wake.writer.get(), F_SETFL, O_NONBLOCK);
  g_wake_reader = wake.reader.get();
  g_wake_writer = wake.writer.get();
#ifdef __linux__
  prctl(PR_SET_CHILD_SUBREAPER, 1);  // orphans stay among our descendants
#endif
  struct sigaction action = {};
  action.sa_handler = on_signal;
  action.sa_flags = SA_RESTART | SA_NOCLDSTOP;
  for (const int signal : {SIGINT, SIGTERM, SIGQUIT, SIGPIPE, SIGCHLD}) {
    sigaction(signal, &action, nullptr);
  }
  const bool under_nohup = std::signal(SIGHUP, SIG_IGN) == SIG_IGN;
  if (!under_nohup) sigaction(SIGHUP, &action, nullptr);
}

}  // namespace gpubuild::os
