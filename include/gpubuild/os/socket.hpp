// Local stream sockets, and waiting for several things at once.
#pragma once

#include <memory>

#include "gpubuild/os/process.hpp"

namespace gpubuild::os {

// False on a system where the rest of this file is not implemented.
bool has_local_sockets();

// Something that can be waited for. Copies share it, and the last one closes it.
class Handle {
public:
  Handle() = default;
  explicit Handle(int number);
  explicit operator bool() const { return m_number != nullptr; }
  int number() const { return m_number ? *m_number : -1; }

private:
  std::shared_ptr<const int> m_number;
};

// Each of these returns an empty handle if it fails.
Handle listen_at(const Path& socket_file);
Handle connect_to(const Path& socket_file);
// Does not wait.
Handle accept_from(const Handle& listener);
// Becomes ready when the process ends.
Handle watch_process(ProcessId process);

struct SocketPair {
  Handle reader;
  Handle writer;
};
// Throws a failure.
SocketPair make_socket_pair();

bool send(const Handle& socket, std::string_view text);
// Waits for data and appends it. False once the other side has closed.
bool receive(const Handle& socket, std::string& buffer);

// Which of the handles are ready, after waiting at most so long for the first.
std::vector<bool> wait_for_any(const std::vector<const Handle*>& handles,
                               std::chrono::milliseconds timeout);

}  // namespace gpubuild::os
