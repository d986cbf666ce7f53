// Real servers on the loopback address, which live as long as the object.
#pragma once

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include "sandbox.hpp"

namespace gpubuild::test {

inline int free_port() {
  const int probe = socket(AF_INET, SOCK_STREAM, 0);
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  REQUIRE(bind(probe, reinterpret_cast<sockaddr*>(&address), size) == 0);
  getsockname(probe, reinterpret_cast<sockaddr*>(&address), &size);
  close(probe);
  return ntohs(address.sin_port);
}

class Server {
public:
  // Starts the command, and waits until the `ready` command succeeds.
  Server(const Sandbox& box, const std::string& command, const std::string& ready)
      : m_box(box),
        m_id(trim(box.shell(format("{} >>{}/servers.log 2>&1 & echo $!", command, box.root)).out)) {
    const Result result =
        box.shell(format("for try in $(seq 300); do {} && exit; sleep 0.1; done; exit 1", ready));
    CHECK_MESSAGE(result.status == 0, box.read(format("{}/servers.log", box.root)));
  }
  Server(const Server&) = delete;
  ~Server() { m_box.shell("kill -9 " + m_id); }

  const std::string& id() const { return m_id; }

private:
  const Sandbox& m_box;
  std::string m_id;
};

class Redis {
public:
  explicit Redis(const Sandbox& box)
      : server(
            box,
            format(
                "redis-server --bind 127.0.0.1 --port {} --requirepass s3cret --save '' --dir {}",
                m_port, box.root),
            client("ping")) {}

  std::string url() const { return format("redis://s3cret@127.0.0.1:{}", m_port); }
  std::string client(const char* command) const {
    return format("REDISCLI_AUTH=s3cret redis-cli -h 127.0.0.1 -p {} {}", m_port, command);
  }

private:
  int m_port = free_port();

public:
  Server server;
};

}  // namespace gpubuild::test
