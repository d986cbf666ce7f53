// The socket file holds a port of the loopback address and a secret. A client opens with the
// secret, so only those who can read the file are heard.
#include <random>

#include "handle_windows.hpp"
#include "socket_address.hpp"

namespace gpubuild::os {
namespace {

SocketAddress on_loopback(u_short port, const std::string& secret) {
  sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(port)};
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  return {{reinterpret_cast<const char*>(&address), sizeof address}, secret};
}

}  // namespace

std::optional<SocketAddress> address_to_bind(const Path& /*socket_file*/) {
  std::random_device random;
  return on_loopback(0, format("{:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random()));
}

void publish_address(const Path& socket_file, const SocketAddress& bound) {
  sockaddr_in address{};
  bound.bytes.copy(reinterpret_cast<char*>(&address), sizeof address);
  write_file(socket_file, format("{} {}", ntohs(address.sin_port), bound.secret));
}

std::optional<SocketAddress> published_address(const Path& socket_file) {
  const Words fields = split(read_file(socket_file).value_or(""));
  if (fields.size() != 2) return std::nullopt;
  return on_loopback(static_cast<u_short>(parse_integer(fields[0]).value_or(0)), fields[1]);
}

void prepare_socket(int64_t native_handle) {
  const BOOL on = TRUE;
  setsockopt(static_cast<SOCKET>(native_handle), IPPROTO_TCP, TCP_NODELAY,
             reinterpret_cast<const char*>(&on), sizeof on);
}

}  // namespace gpubuild::os
