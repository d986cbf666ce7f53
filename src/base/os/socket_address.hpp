// What a "socket file" is on each system.
#pragma once

#include "gpubuild/base/files.hpp"

namespace gpubuild::os {

struct SocketAddress {
  std::string bytes;   // a sockaddr
  std::string secret;  // if the address is open to other users: a client's first message
};

// The address to listen at; nothing if the path is too long for one.
std::optional<SocketAddress> address_to_bind(const Path& socket_file);
void publish_address(const Path& socket_file, const SocketAddress& bound);
std::optional<SocketAddress> published_address(const Path& socket_file);

// Sets the options that every socket of ours has.
void prepare_socket(int64_t native_handle);

}  // namespace gpubuild::os
