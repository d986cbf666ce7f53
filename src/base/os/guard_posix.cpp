#include "guard_posix.hpp"

#include <csignal>
#include <thread>

#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/prctl.h>
#endif

#include "gpubuild/base/error.hpp"
#include "gpubuild/base/os/process_tree.hpp"
#include "stopping.hpp"

namespace gpubuild::os {
namespace {

using std::chrono::milliseconds;

bool comes_true_within(milliseconds limit, const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + limit;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(milliseconds(1));
  }
  return true;
}

void ask_to_end(ProcessId process, int signal) {
  kill(static_cast<pid_t>(process), signal == SIGINT || signal == SIGHUP ? signal : SIGTERM);
  kill(static_cast<pid_t>(process), SIGCONT);
}

#ifdef __linux__

class Guard {
public:
  Guard(pid_t gpubuild, pid_t command) : m_gpubuild(gpubuild), m_command(command) {}

  [[noreturn]] void run(const sigset_t& signals) {
    int signal = SIGCHLD;
    while (signal == SIGCHLD && !has_command_ended()) sigwait(&signals, &signal);
    if (signal == SIGCHLD && WIFEXITED(*m_status) && WEXITSTATUS(*m_status) != 0)
      signal = late_stop_signal(signals);
    if (signal != SIGCHLD || WIFSIGNALED(*m_status)) end_everything(signal);

    const int status = m_status.value_or(SIGKILL);
    sigprocmask(SIG_UNBLOCK, &signals, nullptr);
    if (WIFSIGNALED(status)) die_of(WTERMSIG(status));
    _exit(WEXITSTATUS(status));
  }

private:
  // Ctrl-C reaches the command directly, and a moment later through gpubuild.
  static int late_stop_signal(sigset_t signals) {
    constexpr timespec k_moment{0, 20'000'000};
    sigdelset(&signals, SIGCHLD);
    const int signal = sigtimedwait(&signals, nullptr, &k_moment);
    return signal > 0 ? signal : SIGCHLD;
  }

  // Collects the children that have ended. Returns false once none is left.
  bool reap() {
    int status = 0;
    pid_t ended = 0;
    while ((ended = waitpid(-1, &status, WNOHANG)) > 0) {
      if (ended == m_command) m_status = status;
    }
    return ended == 0;
  }

  bool has_command_ended() {
    reap();
    return m_status.has_value();
  }

  void end_everything(int signal) {
    // With gpubuild gone, whoever killed it may start the next run at once.
    const milliseconds patience = getppid() == m_gpubuild ? k_time_to_clean_up : milliseconds(500);
    for (const ProcessId process : descendants(getpid()))
      ask_to_end(process, process == m_command ? signal : SIGTERM);
    if (comes_true_within(patience, [&] { return !reap(); })) return;
    comes_true_within(k_time_to_clean_up, [&] {
      for (const ProcessId process : descendants(getpid())) kill_tree(process);
      return !reap();
    });
  }

  pid_t m_gpubuild;
  pid_t m_command;
  std::optional<int> m_status;
};

// Whoever waits for the end of a pipe or socket of gpubuild's must not wait for the guard.
void close_all_but_files() {
  for (const Path& entry : list_folder("/proc/self/fd")) {
    const int number = static_cast<int>(parse_integer(entry.filename().string()).value_or(-1));
    struct stat status = {};
    if (fstat(number, &status) == 0 && !S_ISREG(status.st_mode)) close(number);
  }
}

#endif

}  // namespace

void end_with([[maybe_unused]] ProcessId parent) {
#ifdef __linux__
  std::signal(SIGTERM, SIG_DFL);
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  if (getppid() != parent) _exit(k_exit_failed);
#endif
}

void fork_guard() {
#ifdef __linux__
  if (!path_exists("/proc/self/fd")) return;
  sigset_t signals;
  sigset_t before;
  sigemptyset(&signals);
  for (const int signal : {SIGCHLD, SIGINT, SIGTERM, SIGHUP}) sigaddset(&signals, signal);
  sigprocmask(SIG_BLOCK, &signals, &before);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  const pid_t gpubuild = getppid();
  const pid_t guard = getpid();
  const pid_t command = fork();
  if (command <= 0) {  // at the limit of processes, the command runs unguarded
    sigprocmask(SIG_SETMASK, &before, nullptr);
    if (command == 0) end_with(guard);
    return;
  }
  setsid();
  prctl(PR_SET_NAME, "build-guard");  // so that `killall -9 gpubuild` spares the guard
  close_all_but_files();
  Guard(gpubuild, command).run(signals);
#endif
}

void stop_tree(ProcessId root, int signal, const std::function<bool()>& has_ended) {
  std::vector<ProcessId> below = descendants(root);
  ask_to_end(root, signal);
  for (const ProcessId process : below) ask_to_end(process, SIGTERM);
  const auto all_have_ended = [&] {
    std::erase_if(below, [](ProcessId process) { return !is_running(process); });
    return has_ended() && below.empty();
  };
  if (comes_true_within(k_time_to_clean_up, all_have_ended)) return;
  if (!has_ended()) kill_tree(root);
  for (const ProcessId process : below) kill_tree(process);
  comes_true_within(k_time_to_clean_up, all_have_ended);
}

void stop_guard(ProcessId guard, int signal, const std::function<bool()>& has_ended) {
  ask_to_end(guard, signal);
  if (!comes_true_within(3 * k_time_to_clean_up, has_ended)) kill_tree(guard);
}

}  // namespace gpubuild::os
