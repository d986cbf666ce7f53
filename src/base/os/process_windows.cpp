#include <csignal>
#include <list>

#include "asio.hpp"
// After asio.hpp.
#include <boost/asio/post.hpp>
#include <boost/asio/windows/object_handle.hpp>

#include "boost_process.hpp"
#include "gpubuild/base/os/system.hpp"
#include "gpubuild/base/shell_words.hpp"
#include "pipe_windows.hpp"
#include "stopping.hpp"

namespace gpubuild::os {
namespace {

using Clock = std::chrono::steady_clock;
using Pipes = std::list<OutputPipe>;

// Runs on a thread of its own. The children share the console, and get the same event.
BOOL WINAPI on_console_event(DWORD event) {
  const int signal = event == CTRL_C_EVENT || event == CTRL_BREAK_EVENT ? SIGINT : SIGTERM;
  if (!defer_stop(signal)) die_of(signal);
  asio::post(loop(), [] {});
  return TRUE;
}

// Duplicates a handle for the loop, which closes the handles that it waits for.
asio::windows::object_handle waitable_copy(HANDLE handle) {
  HANDLE copy = nullptr;
  DuplicateHandle(GetCurrentProcess(), handle, GetCurrentProcess(), &copy, 0, FALSE,
                  DUPLICATE_SAME_ACCESS);
  return {loop(), copy};
}

// A command with all that it starts. They end with this object, or when gpubuild ends in any way.
class Job {
public:
  Job() { set_limits(JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE); }

  void add(HANDLE process) const { AssignProcessToJobObject(m_handle.get(), process); }
  // A server that a finished command has started, such as sccache's, is meant to stay.
  void release() const { set_limits(0); }
  void kill() const { TerminateJobObject(m_handle.get(), k_exit_failed); }

private:
  void set_limits(DWORD flags) const {
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
    limits.BasicLimitInformation.LimitFlags = flags;
    SetInformationJobObject(m_handle.get(), JobObjectExtendedLimitInformation, &limits,
                            sizeof limits);
  }

  OwnedHandle m_handle = owned(CreateJobObjectW(nullptr, nullptr));
};

// A child's three streams. It inherits no other handle, so a server cannot keep our files open.
class Inheritance {
public:
  Inheritance(bool shares_input, const Pipes& pipes) {
    const OwnedHandle nothing = open_file(L"NUL", GENERIC_READ | GENERIC_WRITE);
    const std::array streams{
        shares_input || pipes.empty() ? GetStdHandle(STD_INPUT_HANDLE) : nullptr,
        pipes.empty() ? GetStdHandle(STD_OUTPUT_HANDLE) : pipes.front().writer(),
        pipes.empty() ? GetStdHandle(STD_ERROR_HANDLE) : pipes.back().writer()};
    for (size_t at = 0; at < streams.size(); ++at) {
      const bool is_open = streams[at] != nullptr && streams[at] != INVALID_HANDLE_VALUE;
      DuplicateHandle(GetCurrentProcess(), is_open ? streams[at] : nothing.get(),
                      GetCurrentProcess(), &m_handles[at], 0, TRUE, DUPLICATE_SAME_ACCESS);
    }
    SIZE_T size = 0;
    InitializeProcThreadAttributeList(nullptr, 1, 0, &size);
    m_list.resize(size);
    InitializeProcThreadAttributeList(list(), 1, 0, &size);
    UpdateProcThreadAttribute(list(), 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST, m_handles.data(),
                              sizeof m_handles, nullptr, nullptr);
  }
  Inheritance(const Inheritance&) = delete;
  ~Inheritance() {
    DeleteProcThreadAttributeList(list());
    for (HANDLE handle : m_handles) CloseHandle(handle);
  }

  template <typename Executor>
  void apply_to(Executor& executor) {
    executor.set_startup_info_ex();
    executor.startup_info_ex.lpAttributeList = list();
    executor.inherit_handles = TRUE;
    executor.startup_info.dwFlags |= STARTF_USESTDHANDLES;
    executor.startup_info.hStdInput = m_handles[0];
    executor.startup_info.hStdOutput = m_handles[1];
    executor.startup_info.hStdError = m_handles[2];
  }

private:
  LPPROC_THREAD_ATTRIBUTE_LIST list() {
    return reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(m_list.data());
  }

  std::array<HANDLE, 3> m_handles{};
  std::vector<char> m_list;
};

std::wstring environment_block(const Environment& environment) {
  std::wstring block;
  for (const auto& [name, value] : environment)
    block += widen(format("{}={}", name, value)) + L'\0';
  return block + L'\0';
}

// The program that Windows is to start, and its command line. Only cmd.exe can run a batch file.
std::pair<Path, std::string> what_to_start(Path program, Words argv) {
  argv[0] = program.make_preferred().string();
  if (!contains(Words{".bat", ".cmd"}, lower(program.extension().string())))
    return {program, windows_join(argv)};
  std::array<wchar_t, MAX_PATH> system{};
  GetSystemDirectoryW(system.data(), MAX_PATH);
  return {Path(system.data()) / "cmd.exe",
          format(R"(cmd.exe /d /e:on /v:off /s /c "{}")", batch_join(argv))};
}

bp::child spawn(const Command& command, bool shares_input, Pipes& pipes, const Job& job) {
  const Environment environment = environment_of(command);
  const auto start = what_to_start(program_to_run(command, environment), command.argv);
  const std::wstring block = environment_block(environment);
  const Path folder = Path(command.cwd).make_preferred();
  Inheritance inheritance(shares_input, pipes);

  const auto set_up = [&](auto& executor) {
    executor.exe = start.first.c_str();
    executor.env = block.data();
    if (!folder.empty()) executor.work_dir = folder.c_str();
    // Suspended, so that it starts nothing before it is in the job.
    executor.creation_flags |= CREATE_UNICODE_ENVIRONMENT | CREATE_SUSPENDED;
    inheritance.apply_to(executor);
  };
  const auto adopt = [&](auto& executor) {
    job.add(executor.proc_info.hProcess);
    ResumeThread(executor.proc_info.hThread);
  };
  std::error_code error;
  // Boost is given the whole line, since its own quoting loses empty arguments, and backslashes
  // before a quote.
  bp::child child(bp::cmd = widen(start.second), bp::extend::on_setup = set_up,
                  bp::extend::on_success = adopt, error);
  if (error)
    throw host_error(
        format("cannot run {}: {} (error {})", start.first, error.message(), error.value()));
  for (OutputPipe& pipe : pipes) pipe.close_writer();
  return child;
}

}  // namespace

struct Child::State : std::enable_shared_from_this<State> {
  CarefulStop careful_stop;
  Job job;
  Pipes pipes;
  bp::child process;
  std::list<asio::windows::object_handle> waits;
  std::optional<Exit> exit;

  void serve(OutputPipe& pipe, asio::windows::object_handle& event) {
    event.async_wait(while_alive(shared_from_this(), [&pipe, &event](State& state) {
      if (state.exit) return;
      pipe.forward();
      state.serve(pipe, event);
    }));
  }

  void conclude() {
    // A server that the child started may keep a pipe open, so do not wait for its end.
    for (OutputPipe& pipe : pipes) {
      while (pipe.forward()) continue;
    }
    if (g_stop_signal == 0) job.release();
    DWORD code = k_exit_failed;
    GetExitCodeProcess(process.native_handle(), &code);
    exit = {.code = static_cast<int>(code)};
  }
};

Child::Child(const Command& command, const RunOptions& options)
    : m_state(std::make_shared<State>()) {
  State& state = *m_state;
  for (const OutputHandler& handler : {options.on_output, options.on_error}) {
    if (handler) state.pipes.emplace_back(handler);
  }
  state.process = spawn(command, options.shares_input, state.pipes, state.job);
  for (OutputPipe& pipe : state.pipes)
    state.serve(pipe, state.waits.emplace_back(waitable_copy(pipe.event())));
  state.waits.emplace_back(waitable_copy(state.process.native_handle()))
      .async_wait(while_alive(m_state, &State::conclude));
}

// Closing the job object ends whatever still runs.
Child::~Child() {
  m_state->process.detach();
}

ProcessId Child::id() const {
  return m_state->process.id();
}

std::optional<Exit> Child::exit() const {
  return m_state->exit;
}

// No signal is sent, since the console has already passed the event to the child.
void Child::stop(int /*signal*/) {
  constexpr DWORD k_pause_ms = 10;
  const auto deadline = Clock::now() + k_time_to_clean_up;
  while (WaitForSingleObject(m_state->process.native_handle(), k_pause_ms) == WAIT_TIMEOUT &&
         Clock::now() < deadline) {
    for (OutputPipe& pipe : m_state->pipes) pipe.forward();
  }
  kill();
}

void Child::kill() {
  m_state->job.kill();
}

struct ProcessWatch::State {
  asio::windows::object_handle process;
  std::function<void()> on_end;
};

ProcessWatch::ProcessWatch(ProcessId process, std::function<void()> on_end) {
  HANDLE handle = OpenProcess(SYNCHRONIZE, FALSE, static_cast<DWORD>(process));
  if (handle == nullptr) return;
  m_state = std::make_shared<State>(State{{loop(), handle}, std::move(on_end)});
  m_state->process.async_wait(while_alive(m_state, [](const State& state) { state.on_end(); }));
}

int replace_process(const Command& command) {
  return run(command, {}).code;
}

void die_of(int signal) {
  ExitProcess(static_cast<UINT>(k_exit_signal + signal));
}

// The console already sends Ctrl-C to every process that is attached to it.
void pass_signals_to(ProcessId /*child*/) {}

void handle_stop_signals() {
  SetConsoleCtrlHandler(on_console_event, TRUE);
  // A child that lacks a DLL would otherwise wait for someone to close a dialog.
  SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX);
}

}  // namespace gpubuild::os
