#include <array>
#include <csignal>
#include <list>

#include <poll.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <termios.h>

#include "asio.hpp"
// After asio.hpp.
#include <boost/asio/posix/stream_descriptor.hpp>

#include "boost_process.hpp"
#include "descriptor_posix.hpp"
#include "gpubuild/base/os/process_tree.hpp"
#include "gpubuild/base/os/system.hpp"
#include "guard_posix.hpp"
#include "stopping.hpp"

extern char** environ;

namespace gpubuild::os {
namespace {

using Readable = asio::posix::stream_descriptor;

// Signals reach the loop through a pipe. Asio's signal_set cannot end a gpubuild that is busy, and
// would let every other system call fail with EINTR.
int g_wake_writer = -1;
std::list<std::function<void()>> g_on_wake;

void on_signal(int signal) {
  if (signal != SIGCHLD && !defer_stop(signal)) _exit(k_exit_signal + signal);
  const int saved = errno;
  [[maybe_unused]] const auto ignored = write(g_wake_writer, "", 1);
  errno = saved;
}

void catch_signal(int signal) {
  struct sigaction action = {};
  action.sa_handler = on_signal;
  action.sa_flags = SA_RESTART | SA_NOCLDSTOP;
  sigaction(signal, &action, nullptr);
}

std::atomic<pid_t> g_signalled_child{0};

// A key that is pressed on the terminal has reached the child as well.
void pass_signal_on(int signal, siginfo_t* info, void* /*context*/) {
  const int saved = errno;
  const bool is_key = (signal == SIGINT || signal == SIGQUIT) && info->si_code != SI_USER;
  if (!is_key) ::kill(g_signalled_child, signal);
  errno = saved;
}

class SignalPipe {
public:
  explicit SignalPipe(Pipe pipe) : m_reader(loop(), pipe.reader.release()) {
    g_wake_writer = pipe.writer.release();
    fcntl(g_wake_writer, F_SETFL, O_NONBLOCK);
    catch_signal(SIGCHLD);
    wait();
  }

private:
  void wait() {
    m_reader.async_read_some(asio::buffer(m_wakes), [this](const AsioError& error, size_t) {
      if (error) return;
      wait();
      for (const auto& on_wake : std::list(g_on_wake)) on_wake();
    });
  }

  Readable m_reader;
  std::array<char, 64> m_wakes{};
};

// A pipe whose writing end is a pseudo-terminal of our terminal's size; a plain pipe if the system
// has none to give.
Pipe make_terminal() {
  Descriptor reader(posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC | O_NONBLOCK));
  if (!reader || grantpt(reader.get()) != 0 || unlockpt(reader.get()) != 0) return make_pipe();
  Descriptor writer(open(ptsname(reader.get()), O_RDWR | O_NOCTTY | O_CLOEXEC));
  termios modes{};
  if (!writer || tcgetattr(writer.get(), &modes) != 0) return make_pipe();
  modes.c_oflag = 0;  // line ends stay as they are
  tcsetattr(writer.get(), TCSANOW, &modes);
  winsize size{};
  if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0) ioctl(writer.get(), TIOCSWINSZ, &size);
  return {std::move(reader), std::move(writer)};
}

// One of a child's output streams.
class Stream : public std::enable_shared_from_this<Stream> {
public:
  Stream(Descriptor reader, OutputHandler handler)
      : m_reader(loop(), reader.release()), m_handler(std::move(handler)) {}

  void wait() {
    if (!m_reader.is_open()) return;
    m_reader.async_wait(Readable::wait_read, while_alive(shared_from_this(), [](Stream& stream) {
                          stream.forward();
                          stream.wait();
                        }));
  }

  // Forwards one block to the handler. Returns false if there is none to read now.
  bool forward() {
    if (!m_reader.is_open()) return false;
    std::array<char, 65536> block;
    const ssize_t size = read(m_reader.native_handle(), block.data(), block.size());
    if (size > 0) {
      m_handler({block.data(), static_cast<size_t>(size)});
    } else if (size == 0 || errno != EAGAIN) {
      m_reader.close();
    }
    return size > 0;
  }

private:
  Readable m_reader;
  OutputHandler m_handler;
};

Words environment_entries(const Environment& environment) {
  Words entries;
  for (const auto& [name, value] : environment) entries.push_back(format("{}={}", name, value));
  return entries;
}

bp::child spawn(const Command& command, const RunOptions& options,
                const std::vector<Descriptor>& writers) {
  const Environment environment = environment_of(command);
  const Path program = program_to_run(command, environment);
  Words entries = environment_entries(environment);
  std::vector<char*> envp = pointers_to(entries);

  const auto in_child = [&, parent = getpid()](auto&) {
    end_with(parent);
    if (options.is_guarded) fork_guard();
    if (!writers.empty()) {
      if (!options.shares_input) dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
      dup2(writers.front().get(), STDOUT_FILENO);
      dup2(writers.back().get(), STDERR_FILENO);
    }
    if (!command.cwd.empty() && chdir(command.cwd.c_str()) != 0) _exit(127);
  };
  std::error_code error;
  bp::child child(
      bp::exe = program.string(), bp::args = Words(command.argv.begin() + 1, command.argv.end()),
      bp::extend::on_setup = [&](auto& executor) { executor.env = envp.data(); },
      bp::extend::on_exec_setup = in_child, error);
  if (error) throw host_error(format("cannot run {}: {}", program, error.message()));
  return child;
}

}  // namespace

struct Child::State {
  CarefulStop careful_stop;
  bp::child process;
  bool is_guarded = false;
  bool is_abandoned = false;
  std::vector<std::shared_ptr<Stream>> streams;
  std::optional<Exit> exit;
  decltype(g_on_wake)::iterator registration;

  void check() {
    std::error_code ignored;
    if (exit || process.running(ignored)) return;
    // A daemon that the child started may keep a stream open, so do not wait for its end.
    for (const auto& stream : streams) {
      while (stream->forward()) continue;
    }
    streams.clear();
    const int status = process.native_exit_code();
    exit = WIFSIGNALED(status) ? Exit{.signal = WTERMSIG(status)} : Exit{WEXITSTATUS(status)};
  }
};

Child::Child(const Command& command, const RunOptions& options)
    : m_state(std::make_shared<State>()) {
  static SignalPipe signals(make_pipe());
  std::vector<Descriptor> writers;
  for (const OutputHandler& handler : {options.on_output, options.on_error}) {
    if (!handler) continue;
    Pipe pipe = options.wants_terminal ? make_terminal() : make_pipe();
    writers.push_back(std::move(pipe.writer));
    m_state->streams.push_back(std::make_shared<Stream>(std::move(pipe.reader), handler));
    m_state->streams.back()->wait();
  }
  m_state->process = spawn(command, options, writers);
  m_state->is_guarded = options.is_guarded && k_can_guard;
  m_state->registration = g_on_wake.insert(
      g_on_wake.end(), [check = while_alive(m_state, &State::check)] { check({}); });
}

Child::~Child() {
  g_on_wake.erase(m_state->registration);
  m_state->streams.clear();  // what their handlers use may be gone
  try {
    if (!m_state->is_abandoned) stop(SIGTERM);
  } catch (const std::exception&) {
    ::kill(m_state->process.id(), SIGKILL);
  }
  m_state->process.detach();
}

ProcessId Child::id() const {
  return m_state->process.id();
}

std::optional<Exit> Child::exit() const {
  return m_state->exit;
}

void Child::stop(int signal) {
  if (m_state->exit) return;
  const auto has_ended = [&] {
    for (const auto& stream : m_state->streams) stream->forward();
    m_state->check();
    return m_state->exit.has_value();
  };
  m_state->is_guarded ? stop_guard(id(), signal, has_ended) : stop_tree(id(), signal, has_ended);
  m_state->is_abandoned = true;
}

void Child::kill() {
  if (!m_state->exit) kill_tree(id());
  m_state->is_abandoned = true;
}

struct ProcessWatch::State : std::enable_shared_from_this<State> {
  Readable process{loop()};
  std::function<void()> on_end;

  // Asio may wake a wait for an event of a descriptor that has just been closed.
  void wait() {
    process.async_wait(Readable::wait_read, while_alive(shared_from_this(), [](State& state) {
                         pollfd ended{state.process.native_handle(), POLLIN, 0};
                         poll(&ended, 1, 0) > 0 ? state.on_end() : state.wait();
                       }));
  }
};

ProcessWatch::ProcessWatch([[maybe_unused]] ProcessId process,
                           [[maybe_unused]] std::function<void()> on_end) {
#ifdef SYS_pidfd_open
  const auto number = static_cast<int>(syscall(SYS_pidfd_open, static_cast<pid_t>(process), 0));
  if (number < 0) return;
  m_state = std::make_shared<State>();
  m_state->process.assign(number);
  m_state->on_end = std::move(on_end);
  m_state->wait();
#endif
}

int replace_process(const Command& command) {
  const Environment environment = environment_of(command);
  const Path program = program_to_run(command, environment);
  Words argv = command.argv;
  Words entries = environment_entries(environment);
  std::vector<char*> variables = pointers_to(entries);
  char** const own = std::exchange(environ, variables.data());
  execvp(program.c_str(), pointers_to(argv).data());  // unlike execve, takes a script without #!
  environ = own;
  throw host_error(format("cannot run {}: {}", program, std::strerror(errno)));
}

void die_of(int signal) {
  const rlimit no_core_file{};  // the crash was the child's
  setrlimit(RLIMIT_CORE, &no_core_file);
  std::signal(signal, SIG_DFL);
  raise(signal);
  _exit(k_exit_signal + signal);
}

void pass_signals_to(ProcessId child) {
  g_signalled_child = static_cast<pid_t>(child);
  struct sigaction action = {};
  action.sa_sigaction = pass_signal_on;
  action.sa_flags = SA_RESTART | SA_SIGINFO;
  for (const int signal : {SIGINT, SIGTERM, SIGQUIT, SIGHUP}) sigaction(signal, &action, nullptr);
}

void handle_stop_signals() {
  for (const int signal : {SIGINT, SIGTERM, SIGQUIT, SIGPIPE}) catch_signal(signal);
  const bool under_nohup = std::signal(SIGHUP, SIG_IGN) == SIG_IGN;
  if (!under_nohup) catch_signal(SIGHUP);
}

}  // namespace gpubuild::os
