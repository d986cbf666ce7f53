#include <array>

#include <poll.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>

#include "descriptor_posix.hpp"
#include "gpubuild/os/socket.hpp"

namespace gpubuild::os {

struct Waitable : Descriptor {
  using Descriptor::Descriptor;
};

namespace {

Handle private_handle(int number) {
  if (number < 0) return {};
  fcntl(number, F_SETFD, FD_CLOEXEC);
  return std::make_shared<Waitable>(number);
}

template <typename Operation>
Handle open_socket(const Path& file, Operation bind_or_connect) {
  sockaddr_un address{};
  address.sun_family = AF_UNIX;
  if (file.native().size() >= sizeof address.sun_path) return {};
  file.native().copy(address.sun_path, sizeof address.sun_path);
  const Handle handle = private_handle(socket(AF_UNIX, SOCK_STREAM, 0));
  return handle && bind_or_connect(handle->get(), reinterpret_cast<sockaddr*>(&address),
                                   sizeof address) == 0
             ? handle
             : Handle();
}

}  // namespace

Handle listen_at(const Path& socket_file) {
  Handle handle = open_socket(socket_file, bind);
  if (!handle || listen(handle->get(), SOMAXCONN) != 0) return {};
  fcntl(handle->get(), F_SETFL, O_NONBLOCK);
  return handle;
}

Handle connect_to(const Path& socket_file) {
  return open_socket(socket_file, connect);
}

Handle accept_from(const Handle& listener) {
  return private_handle(accept(listener->get(), nullptr, nullptr));
}

Handle watch_process([[maybe_unused]] ProcessId process) {
#ifdef SYS_pidfd_open
  return private_handle(static_cast<int>(syscall(SYS_pidfd_open, static_cast<pid_t>(process), 0)));
#else
  return {};
#endif
}

SocketPair make_socket_pair() {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0)
    throw failure(format("cannot create a socket: {}", std::strerror(errno)));
  return {private_handle(ends[0]), private_handle(ends[1])};
}

bool send(const Handle& socket, std::string_view text) {
  return ::send(socket->get(), text.data(), text.size(), MSG_NOSIGNAL) ==
         static_cast<ssize_t>(text.size());
}

bool receive(const Handle& socket, std::string& buffer) {
  std::array<char, 4096> block;
  const ssize_t size = read(socket->get(), block.data(), block.size());
  if (size > 0) buffer.append(block.data(), static_cast<size_t>(size));
  return size > 0;
}

std::vector<bool> wait_for_any(const std::vector<const Handle*>& handles,
                               std::chrono::milliseconds timeout) {
  std::vector<pollfd> watched;
  watched.reserve(handles.size());
  for (const Handle* handle : handles)
    watched.push_back({*handle ? (*handle)->get() : -1, POLLIN, 0});
  poll(watched.data(), watched.size(), static_cast<int>(timeout.count()));
  std::vector<bool> ready;
  ready.reserve(handles.size());
  for (const pollfd& entry : watched) ready.push_back(entry.revents != 0);
  return ready;
}

}  // namespace gpubuild::os
