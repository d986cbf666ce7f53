// A launcher's end of the conversation. If the scheduler goes away, whatever the launcher is
// waiting for throws a failure: the build is then over, and nothing may run unthrottled.
#pragma once

#include <deque>

#include "gpubuild/os/socket.hpp"
#include "gpubuild/schedule/protocol.hpp"
#include "gpubuild/util/error.hpp"

namespace gpubuild::schedule {

Error scheduler_is_gone();

class Client {
public:
  // Throws that failure too.
  explicit Client(const Path& socket_file);
  Client(const Client&) = delete;

  // Returns the job's number.
  JobId submit(const JobSpec& spec);
  void report(JobId job, const Report& report) const;
  // The next one, for any of the jobs.
  About<Order> await_order();

  CacheFigures cache_figures(const Path& build_dir);

private:
  template <typename Answer>
  Answer await();

  std::optional<os::Connection> m_connection;
  std::deque<Message> m_answers;
  JobId m_last_job = 0;
};

}  // namespace gpubuild::schedule
