// Messages between processes of one user on one machine. A message is any text without a NUL.
#pragma once

#include <functional>
#include <memory>

#include "gpubuild/base/files.hpp"

namespace gpubuild::os {

// One end of a connection. Copies share it, and the last one closes it.
class Connection {
public:
  // Receives each message, and then nullopt when the other side has closed.
  using Handler = std::function<void(const std::optional<std::string>&)>;

  // Connects to the socket; nothing if no one listens there.
  static std::optional<Connection> open(const Path& socket_file);

  void on_message(Handler handler) const;
  // Never fails: if the other side is gone, the handler learns of it.
  void send(std::string_view message) const;

private:
  friend class Listener;
  struct State;
  explicit Connection(std::shared_ptr<State> state) : m_state(std::move(state)) {}

  std::shared_ptr<State> m_state;
};

// The host's name, which tells machines and containers apart.
std::string host_name();

// Accepts connections, from those alone who can read the socket file.
class Listener {
public:
  // Throws a failure if it cannot listen there.
  Listener(const Path& socket_file, std::function<void(Connection)> on_connection);
  Listener(const Listener&) = delete;

private:
  struct State;
  std::shared_ptr<State> m_state;
};

}  // namespace gpubuild::os
