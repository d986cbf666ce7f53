// Messages between processes of one user on one machine. A message is any text without a NUL.
#pragma once

#include <functional>
#include <memory>

#include "gpubuild/base/files.hpp"

namespace gpubuild::os {

// The last copy closes it.
class Connection {
public:
  // Gets each message, and at last nothing, when the other side has closed.
  using Handler = std::function<void(const std::optional<std::string>&)>;

  // Nothing if no one listens there.
  static std::optional<Connection> open(const Path& socket_file);

  void on_message(Handler handler) const;
  // If the other side is gone, the handler hears of it.
  void send(std::string_view message) const;

private:
  friend class Listener;
  struct State;
  explicit Connection(std::shared_ptr<State> state) : m_state(std::move(state)) {}

  std::shared_ptr<State> m_state;
};

// Tells machines and containers apart.
std::string host_name();

// Only those who can read the file can connect.
class Listener {
public:
  // Throws a failure.
  Listener(const Path& socket_file, std::function<void(Connection)> on_connection);
  Listener(const Listener&) = delete;

private:
  struct State;
  std::shared_ptr<State> m_state;
};

}  // namespace gpubuild::os
