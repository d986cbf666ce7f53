// What launchers and the scheduler say to each other. A message is a list of words. A launcher
// numbers its own jobs, and may have several at once.
//
//   launcher   want JOB ...          the job's spec
//   scheduler  order JOB run|look-up|cancel THREADS REMOTE
//   launcher   end JOB ...           its report
//   scheduler  order JOB over ...    or, later, another order
//
// A custom command's launcher leaves after "run", and the turn lasts until its shell ends. A
// gpubuild inside another's build asks "count BUILD_DIR", and hears "counts ...".
#pragma once

#include <deque>
#include <variant>

#include "gpubuild/base/error.hpp"
#include "gpubuild/base/os/socket.hpp"
#include "gpubuild/schedule/job.hpp"

namespace gpubuild::schedule {

template <typename Body>
struct About {
  JobId job = 0;
  Body body;
};

struct CountQuery {
  Path build_dir;
};

using Message = std::variant<About<JobSpec>, About<Order>, About<Report>, CountQuery, CacheFigures>;

std::string message_text(const Message& message);
std::optional<Message> parse_message(std::string_view text);

// The failure of a launcher whose scheduler has ended.
Error scheduler_is_gone();

// A launcher's end of the conversation. If the scheduler goes away, every wait throws
// scheduler_is_gone(): the build is then over, and nothing may run unthrottled.
class Client {
public:
  // Connects, or throws scheduler_is_gone().
  explicit Client(const Path& socket_file);
  Client(const Client&) = delete;

  // Returns the job's number.
  JobId submit(const JobSpec& spec);
  void report(JobId job, const Report& report) const;
  // Waits for the next order, for any of the jobs.
  About<Order> await_order();

  CacheFigures cache_figures(const Path& build_dir);

private:
  template <typename Reply>
  Reply await();

  std::optional<os::Connection> m_connection;
  std::deque<Message> m_replies;
  JobId m_last_job = 0;
};

}  // namespace gpubuild::schedule
