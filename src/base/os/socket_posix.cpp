#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "socket_address.hpp"

namespace gpubuild::os {

std::optional<SocketAddress> address_to_bind(const Path& socket_file) {
  sockaddr_un address{};
  address.sun_family = AF_UNIX;
  if (socket_file.native().size() >= sizeof address.sun_path) return std::nullopt;
  socket_file.native().copy(address.sun_path, sizeof address.sun_path);
  return SocketAddress{{reinterpret_cast<const char*>(&address), sizeof address}};
}

// There is nothing to publish, since binding has created the file.
void publish_address(const Path& /*socket_file*/, const SocketAddress& /*bound*/) {}

std::optional<SocketAddress> published_address(const Path& socket_file) {
  return address_to_bind(socket_file);
}

void prepare_socket(int64_t native_handle) {
  fcntl(static_cast<int>(native_handle), F_SETFD, FD_CLOEXEC);
}

}  // namespace gpubuild::os
