// A launcher's end of the conversation. Every member throws a failure if the scheduler is gone: the
// build is then over, and nothing may run unthrottled.
#pragma once

#include "gpubuild/os/socket.hpp"
#include "gpubuild/schedule/protocol.hpp"

namespace gpubuild::schedule {

class Client {
public:
  Client(const Environment& environment, const Request& request);

  // Returns the number of threads to use.
  int await_turn();
  // If the job is to run again, waits for that turn and returns its threads.
  std::optional<int> report(Ending ending);
  void check_connection() const;

  // Removed when the build ends.
  Path scratch_folder() const { return m_socket_file.parent_path(); }

private:
  std::optional<int> await_answer();

  Path m_socket_file;
  os::Handle m_socket;
};

}  // namespace gpubuild::schedule
