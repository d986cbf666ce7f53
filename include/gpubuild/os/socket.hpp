// Local stream sockets, and waiting for several things at once.
#pragma once

#include <memory>

#include "gpubuild/os/process.hpp"

namespace gpubuild::os {

// Something that can be waited for. The last handle to it closes it.
struct Waitable;
using Handle = std::shared_ptr<Waitable>;

// Each of these returns an empty handle if it fails. Only those who can read the file can connect.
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

// Which of the handles are ready, after waiting at most so long for the first. An empty one never
// is.
std::vector<bool> wait_for_any(const std::vector<const Handle*>& handles,
                               std::chrono::milliseconds timeout);

}  // namespace gpubuild::os
