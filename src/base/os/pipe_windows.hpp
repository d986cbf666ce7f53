// One of a child's output streams. It is a named pipe, because no other kind can be waited for.
#pragma once

#include <array>
#include <atomic>

#include "gpubuild/base/os/process.hpp"
#include "handle_windows.hpp"

namespace gpubuild::os {

class OutputPipe {
public:
  explicit OutputPipe(OutputHandler handler) : m_handler(std::move(handler)) {
    static std::atomic<int> count = 0;
    const std::wstring name =
        widen(format(R"(\\.\pipe\gpubuild-{}-{})", GetCurrentProcessId(), ++count));
    m_reader = owned(CreateNamedPipeW(
        name.c_str(), PIPE_ACCESS_INBOUND | FILE_FLAG_OVERLAPPED | FILE_FLAG_FIRST_PIPE_INSTANCE,
        PIPE_REJECT_REMOTE_CLIENTS, 1, 0, k_block_size, 0, nullptr));
    if (m_reader) m_writer = open_file(name.c_str(), GENERIC_WRITE | FILE_READ_ATTRIBUTES);
    if (!m_writer) throw failure(format("cannot create a pipe: {}", last_error()));
    start_reading();
  }
  OutputPipe(const OutputPipe&) = delete;
  // Waits for a pending read to be cancelled, since the system writes into our buffer.
  ~OutputPipe() {
    DWORD size = 0;
    if (m_reader && CancelIo(m_reader.get()) != 0)
      GetOverlappedResult(m_reader.get(), &m_read, &size, TRUE);
  }

  HANDLE writer() const { return m_writer.get(); }
  void close_writer() { m_writer.reset(); }
  // The event that is set when there is output to forward.
  HANDLE event() const { return m_event.get(); }

  // Forwards one block to the handler. Returns false if there is none to read now.
  bool forward() {
    DWORD size = 0;
    if (!m_reader) return false;
    if (GetOverlappedResult(m_reader.get(), &m_read, &size, FALSE) == 0) {
      if (GetLastError() != ERROR_IO_INCOMPLETE) end();
      return false;
    }
    m_handler({m_block.data(), size});
    start_reading();
    return true;
  }

private:
  static constexpr DWORD k_block_size = 65536;

  void start_reading() {
    m_read = {.hEvent = m_event.get()};
    if (ReadFile(m_reader.get(), m_block.data(), k_block_size, nullptr, &m_read) == 0 &&
        GetLastError() != ERROR_IO_PENDING) {
      end();
    }
  }

  void end() {
    m_reader.reset();
    ResetEvent(m_event.get());
  }

  OutputHandler m_handler;
  OwnedHandle m_event = owned(CreateEventW(nullptr, TRUE, FALSE, nullptr));
  OwnedHandle m_reader;
  OwnedHandle m_writer;
  OVERLAPPED m_read{};
  std::array<char, k_block_size> m_block;
};

}  // namespace gpubuild::os
