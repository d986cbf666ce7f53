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

#include <variant>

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

}  // namespace gpubuild::schedule
