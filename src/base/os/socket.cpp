#include "gpubuild/base/os/socket.hpp"

#include "asio.hpp"
// After asio.hpp.
#include <boost/asio/basic_socket_acceptor.hpp>
#include <boost/asio/generic/stream_protocol.hpp>
#include <boost/asio/ip/host_name.hpp>
#include <boost/asio/write.hpp>

#include "gpubuild/base/error.hpp"
#include "gpubuild/base/os/loop.hpp"
#include "socket_address.hpp"

namespace gpubuild::os {
namespace {

using Protocol = asio::generic::stream_protocol;

constexpr size_t k_longest_message = 1 << 20;

Protocol::endpoint endpoint_of(const SocketAddress& address) {
  return {address.bytes.data(), address.bytes.size()};
}

}  // namespace

struct Connection::State : std::enable_shared_from_this<State> {
  Protocol::socket socket{loop()};
  std::string secret;  // that the other side must send first
  std::string input;
  std::shared_ptr<std::array<char, 1024>> block = std::make_shared<std::array<char, 1024>>();
  Handler handler;
  bool is_wanted = true;  // the handler may drop the last Connection

  // Windows may still write into the block after the socket has been closed.
  void read() {
    socket.async_read_some(asio::buffer(*block), [weak = weak_from_this(), kept = block](
                                                     const AsioError& error, size_t size) {
      if (const auto state = weak.lock()) state->take(error, {kept->data(), size});
    });
  }

  void take(const AsioError& error, std::string_view text) {
    input += text;
    bool is_broken = error || input.size() > k_longest_message;
    for (size_t end = 0; is_wanted && !is_broken && (end = input.find('\0')) != input.npos;) {
      const std::string message = input.substr(0, end);
      input.erase(0, end + 1);
      if (secret.empty()) {
        handler(message);
      } else {
        is_broken = message != std::exchange(secret, {});
      }
    }
    if (!is_wanted) return;
    is_broken ? handler(std::nullopt) : read();
  }

  // Copies of a Connection have their own reference count, so that the last one can stop the
  // handler even while it runs.
  static Connection adopt(const std::shared_ptr<State>& state) {
    prepare_socket(static_cast<int64_t>(state->socket.native_handle()));
    return Connection({state.get(), [owner = state](State*) mutable {
                         std::exchange(owner, {})->is_wanted = false;
                       }});
  }
};

std::optional<Connection> Connection::open(const Path& socket_file) {
  const auto address = published_address(socket_file);
  if (!address) return std::nullopt;
  const auto state = std::make_shared<State>();
  AsioError error;
  if (state->socket.connect(endpoint_of(*address), error); error) return std::nullopt;
  Connection connection = State::adopt(state);
  if (!address->secret.empty()) connection.send(address->secret);
  return connection;
}

void Connection::on_message(Handler handler) const {
  m_state->handler = std::move(handler);
  m_state->read();
}

void Connection::send(std::string_view message) const {
  AsioError ignored;
  asio::write(m_state->socket, asio::buffer(std::string(message) + '\0'), ignored);
}

std::string host_name() {
  AsioError ignored;
  return asio::ip::host_name(ignored);
}

struct Listener::State : std::enable_shared_from_this<State> {
  asio::basic_socket_acceptor<Protocol> acceptor{loop()};
  std::string secret;
  std::function<void(Connection)> on_connection;
  Timer pause{[this] { accept(); }};

  void accept() {
    const auto peer = std::make_shared<Connection::State>();
    peer->secret = secret;
    acceptor.async_accept(peer->socket, while_alive(shared_from_this(), [peer](State& state) {
                            // Out of descriptors, probably. The client waits until one is free.
                            if (!peer->socket.is_open()) return state.pause.start(Seconds(0.05));
                            state.accept();
                            state.on_connection(Connection::State::adopt(peer));
                          }));
  }
};

Listener::Listener(const Path& socket_file, std::function<void(Connection)> on_connection)
    : m_state(std::make_shared<State>()) {
  auto address = address_to_bind(socket_file);
  if (!address) throw failure(format("cannot listen at {}: the path is too long", socket_file));
  try {
    m_state->acceptor = {loop(), endpoint_of(*address), false};
    const Protocol::endpoint bound = m_state->acceptor.local_endpoint();
    address->bytes.assign(reinterpret_cast<const char*>(bound.data()), bound.size());
  } catch (const boost::system::system_error& error) {
    throw failure(format("cannot listen at {}: {}", socket_file, error.code().message()));
  }
  prepare_socket(static_cast<int64_t>(m_state->acceptor.native_handle()));
  publish_address(socket_file, *address);
  m_state->secret = address->secret;
  m_state->on_connection = std::move(on_connection);
  m_state->accept();
}

}  // namespace gpubuild::os
