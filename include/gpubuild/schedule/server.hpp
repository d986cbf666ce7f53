// The scheduler of a real run: launchers reach it through a socket, and the loop drives it.
#pragma once

#include "gpubuild/base/os/file.hpp"
#include "gpubuild/base/os/loop.hpp"
#include "gpubuild/base/os/socket.hpp"
#include "gpubuild/schedule/protocol.hpp"
#include "gpubuild/schedule/scheduler.hpp"

namespace gpubuild::schedule {

class Server {
public:
  // `memory` is the user's budget. Throws a failure if there is no place for the socket.
  Server(int cores, std::optional<int64_t> memory);
  Server(const Server&) = delete;

  // In a folder that only this user can enter, and that is removed with the server.
  Path socket_file() const { return m_folder.path() / "socket"; }
  // GNU Make's jobserver, for the Makes that custom commands start. It is a named pipe with a token
  // for each of `jobs`, made at the first call. Empty where the system has no such pipes.
  Path jobserver(int jobs);
  Scheduler& scheduler() { return m_scheduler; }
  // Call after changing the scheduler.
  void advance();

private:
  struct Peer {
    os::Connection connection;
    std::map<JobId, JobId> jobs;  // the scheduler's numbers, by the launcher's
  };
  using PeerId = int64_t;

  void accept(const os::Connection& connection);
  void receive(PeerId peer, const std::optional<std::string>& text);
  void submit(PeerId peer, About<JobSpec> wanted);

  os::PrivateFolder m_folder;
  std::shared_ptr<void> m_jobserver;
  std::unique_ptr<Machine> m_machine;
  Scheduler m_scheduler;
  std::map<PeerId, Peer> m_peers;
  PeerId m_last_peer = 0;
  std::map<JobId, os::ProcessWatch> m_shells;  // of the custom commands that run
  os::Timer m_timer;
  os::Listener m_listener;
};

// One core for a command that gpubuild runs itself, beside other projects' builds.
class Turn {
public:
  // Waits for the turn. No build may be running in the setup's directory.
  Turn(Server& server, const BuildSetup& setup, const std::string& name);
  Turn(const Turn&) = delete;
  ~Turn();

  // False if the run is stopping.
  bool was_given() const { return m_order == Order::Kind::run; }
  void attach(os::ProcessId process) { m_server.scheduler().attach(m_job, process); }
  Timeline finish(bool has_succeeded);

private:
  Server& m_server;
  Path m_build_dir;  // until it is finished
  JobId m_job = 0;
  std::optional<Order::Kind> m_order;
};

}  // namespace gpubuild::schedule
