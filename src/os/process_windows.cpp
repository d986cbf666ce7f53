#include <csignal>
#include <list>

#include "pipe_windows.hpp"
// After winsock2.h.
#include "boost_process.hpp"
#include "gpubuild/os/system.hpp"
#include "gpubuild/util/windows_words.hpp"

namespace gpubuild::os {
namespace {

using Clock = std::chrono::steady_clock;
using Pipes = std::list<OutputPipe>;

constexpr DWORD k_tick_ms = 100;
constexpr std::chrono::seconds k_time_to_clean_up{3};

std::atomic<int> g_stop_signal{0};
std::atomic<int> g_commands_running{0};

// Runs on a thread of its own. The children share the console, and get the same event.
BOOL WINAPI on_console_event(DWORD event) {
  const int signal = event == CTRL_C_EVENT || event == CTRL_BREAK_EVENT ? SIGINT : SIGTERM;
  // Everything on disk is replaced atomically, so only children need a careful stop.
  if (g_commands_running == 0) die_of(signal);
  g_stop_signal = signal;
  return TRUE;
}

struct CommandRunning {
  CommandRunning() { ++g_commands_running; }
  ~CommandRunning() { --g_commands_running; }
};

// A command with all that it starts. They end with this object, or when gpubuild ends in any way.
class Job {
public:
  Job() { set_limits(JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE); }

  void add(HANDLE process) const { AssignProcessToJobObject(m_handle.get(), process); }
  // A server that a finished command has started, such as sccache's, is meant to stay.
  void release() const { set_limits(0); }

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

OwnedHandle spawn(const Command& command, bool shares_input, Pipes& pipes, const Job& job) {
  const Environment environment = environment_of(command);
  const auto start = what_to_start(program_to_run(command, environment), command.argv);
  const std::wstring block = environment_block(environment);
  const Path folder = Path(command.cwd).make_preferred();
  Inheritance inheritance(shares_input, pipes);

  OwnedHandle process;
  const auto set_up = [&](auto& executor) {
    executor.exe = start.first.c_str();
    executor.env = block.data();
    if (!folder.empty()) executor.work_dir = folder.c_str();
    // Suspended, so that it starts nothing before it is in the job.
    executor.creation_flags |= CREATE_UNICODE_ENVIRONMENT | CREATE_SUSPENDED;
    inheritance.apply_to(executor);
  };
  const auto adopt = [&](auto& executor) {
    process = owned(OpenProcess(SYNCHRONIZE | PROCESS_QUERY_LIMITED_INFORMATION, FALSE,
                                executor.proc_info.dwProcessId));
    job.add(executor.proc_info.hProcess);
    ResumeThread(executor.proc_info.hThread);
  };
  std::error_code error;
  // A whole line: Boost's own quoting loses empty arguments, and backslashes before a quote.
  bp::child child(bp::cmd = widen(start.second), bp::extend::on_setup = set_up,
                  bp::extend::on_success = adopt, error);
  if (error)
    throw host_error(
        format("cannot run {}: {} (error {})", start.first, error.message(), error.value()));
  child.detach();
  for (OutputPipe& pipe : pipes) pipe.close_writer();
  return process;
}

// True once the process has ended.
bool wait_for_news(HANDLE process, Pipes& pipes) {
  std::vector<HANDLE> watched{process};
  for (const OutputPipe& pipe : pipes) watched.push_back(pipe.event());
  const DWORD first =
      WaitForMultipleObjects(static_cast<DWORD>(watched.size()), watched.data(), FALSE, k_tick_ms);
  for (OutputPipe& pipe : pipes) pipe.forward();
  return first == WAIT_OBJECT_0 || first == WAIT_FAILED;
}

}  // namespace

Exit run(const Command& command, const RunOptions& options) {
  Pipes pipes;
  for (const OutputHandler* handler : {&options.on_output, &options.on_error}) {
    if (*handler) pipes.emplace_back(*handler);
  }
  const CommandRunning running;
  const Job job;
  const OwnedHandle process = spawn(command, options.shares_input, pipes, job);

  const auto must_stop = [&] { return g_stop_signal != 0 && !options.even_if_stopping; };
  const auto started = Clock::now();
  while (!wait_for_news(process.get(), pipes) && !must_stop()) {
    if (options.timeout.count() != 0 && Clock::now() - started > options.timeout)
      return {.signal = k_kill_signal, .timed_out = true};
    if (options.on_tick) options.on_tick();
  }
  if (must_stop()) {
    // Lets the build tools remove their half-written files.
    const auto deadline = Clock::now() + k_time_to_clean_up;
    while (!wait_for_news(process.get(), pipes) && Clock::now() < deadline) continue;
    throw Error(k_exit_signal + g_stop_signal, "interrupted");
  }
  // A server that the child started may keep the pipe open, so do not wait for its end.
  for (OutputPipe& pipe : pipes) {
    while (pipe.forward()) continue;
  }
  job.release();
  DWORD code = k_exit_failed;
  GetExitCodeProcess(process.get(), &code);
  return {.code = static_cast<int>(code)};
}

int replace_process(const Command& command) {
  return run(command, {}).code;
}

void die_of(int signal) {
  ExitProcess(static_cast<UINT>(k_exit_signal + signal));
}

void handle_stop_signals() {
  SetConsoleCtrlHandler(on_console_event, TRUE);
  // A child that lacks a DLL would otherwise wait for someone to close a dialog.
  SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX);
}

}  // namespace gpubuild::os
