// The "socket file" holds a port of the loopback address and a secret. A client opens with the
// secret, so only those who can read the file are heard.
#include <array>
#include <random>

#include "gpubuild/os/socket.hpp"
#include "handle_windows.hpp"

namespace gpubuild::os {

struct Waitable {
  explicit Waitable(SOCKET opened) : socket(opened) {}
  Waitable(const Waitable&) = delete;
  ~Waitable() { closesocket(socket); }

  SOCKET socket;
  std::string secret;  // what the other side has yet to say; for a listener, what each must say
};

namespace {

Handle handle_for(SOCKET socket) {
  if (socket == INVALID_SOCKET) return {};
  const BOOL on = TRUE;
  setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, reinterpret_cast<const char*>(&on), sizeof on);
  return std::make_shared<Waitable>(socket);
}

template <typename Operation>
Handle open_socket(u_short port, Operation bind_or_connect) {
  [[maybe_unused]] static const int k_started = [] {
    WSADATA unused;
    return WSAStartup(MAKEWORD(2, 2), &unused);
  }();
  sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(port)};
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  Handle handle = handle_for(socket(AF_INET, SOCK_STREAM, IPPROTO_TCP));
  if (!handle ||
      bind_or_connect(handle->socket, reinterpret_cast<sockaddr*>(&address), sizeof address) != 0)
    return {};
  return handle;
}

Handle listen_on_loopback() {
  constexpr int k_backlog = -4096;  // a negative number may exceed the usual limit of 200
  Handle handle = open_socket(0, bind);
  u_long never_waits = 1;
  if (!handle || listen(handle->socket, k_backlog) != 0 ||
      ioctlsocket(handle->socket, static_cast<long>(FIONBIO), &never_waits) != 0) {
    return {};
  }
  return handle;
}

u_short port_of(const Handle& listener) {
  sockaddr_in address{};
  int size = sizeof address;
  getsockname(listener->socket, reinterpret_cast<sockaddr*>(&address), &size);
  return ntohs(address.sin_port);
}

}  // namespace

Handle listen_at(const Path& socket_file) {
  Handle listener = listen_on_loopback();
  if (!listener) return {};
  std::random_device random;
  listener->secret = format("{:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random());
  write_file(socket_file, format("{} {}", port_of(listener), listener->secret));
  return listener;
}

Handle connect_to(const Path& socket_file) {
  const Words fields = split(read_file(socket_file).value_or(""));
  if (fields.size() != 2) return {};
  const Handle handle =
      open_socket(static_cast<u_short>(parse_integer(fields[0]).value_or(0)), connect);
  return handle && send(handle, fields[1]) ? handle : Handle();
}

Handle accept_from(const Handle& listener) {
  Handle handle = handle_for(accept(listener->socket, nullptr, nullptr));
  if (handle) handle->secret = listener->secret;
  return handle;
}

Handle watch_process(ProcessId /*process*/) {
  return {};
}

SocketPair make_socket_pair() {
  SocketPair pair;
  if (const Handle listener = listen_on_loopback()) {
    pair.writer = open_socket(port_of(listener), connect);
    wait_for_any({&listener}, std::chrono::seconds(10));
    pair.reader = accept_from(listener);
  }
  if (!pair.reader || !pair.writer) throw failure("cannot create a socket on the loopback address");
  return pair;
}

bool send(const Handle& socket, std::string_view text) {
  const int size = static_cast<int>(text.size());
  return ::send(socket->socket, text.data(), size, 0) == size;
}

bool receive(const Handle& socket, std::string& buffer) {
  std::array<char, 4096> block;
  const int size = recv(socket->socket, block.data(), block.size(), 0);
  if (size <= 0) return false;
  const std::string_view text(block.data(), static_cast<size_t>(size));
  // In one piece, so that it cannot be guessed one character at a time.
  if (!text.starts_with(socket->secret)) return false;
  buffer.append(text.substr(std::exchange(socket->secret, {}).size()));
  return true;
}

std::vector<bool> wait_for_any(const std::vector<const Handle*>& handles,
                               std::chrono::milliseconds timeout) {
  std::vector<WSAPOLLFD> watched;
  for (const Handle* handle : handles) {
    if (*handle) watched.push_back({(*handle)->socket, POLLRDNORM, 0});
  }
  WSAPoll(watched.data(), static_cast<ULONG>(watched.size()), static_cast<int>(timeout.count()));
  std::vector<bool> ready;
  ready.reserve(handles.size());
  auto next = watched.begin();
  for (const Handle* handle : handles) ready.push_back(*handle && next++->revents != 0);
  return ready;
}

}  // namespace gpubuild::os
