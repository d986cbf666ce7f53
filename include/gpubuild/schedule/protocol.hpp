// What launchers and the scheduler say to each other, one line at a time.
//
//   launcher   want ROLE PROCESS THREADS MOST_THREADS ARCHITECTURES BULK NAME
//   scheduler  go THREADS
//   launcher   end ENDING LARGEST_PROCESS_BYTES
//   scheduler  over                     or, later, another "go"
//
// A custom command's launcher leaves after "go", and its turn lasts until its shell ends.
#pragma once

#include "gpubuild/os/process.hpp"

namespace gpubuild::schedule {

// The scheduler's socket. It is in a folder that only its user can enter.
inline const std::string k_scheduler_variable = "GPUBUILD_SCHEDULER";

enum class Role { compile, link, custom };

enum class Ending {
  done,
  hit,         // taken from the cache
  unmeasured,  // done by a cache's server, out of sight
  failed,
  killed,  // by the system
  stopped  // by the scheduler
};

inline const Words k_role_names{"compile", "link", "custom"};
inline const Words k_ending_names{"done", "hit", "unmeasured", "failed", "killed", "stopped"};

template <typename Enum>
const std::string& name_in(const Words& names, Enum value) {
  return names[static_cast<size_t>(value)];
}

template <typename Enum>
std::optional<Enum> parse_name(const Words& names, std::string_view name) {
  const auto found = std::find(names.begin(), names.end(), name);
  return found == names.end() ? std::nullopt
                              : std::optional(static_cast<Enum>(found - names.begin()));
}

struct Request {
  Role role = Role::compile;
  os::ProcessId process = 0;  // the job is what runs below it
  std::string name;           // of the file that it makes
  int threads = 1;            // as its own flags ask
  int most_threads = 1;       // that it could use if cores are idle
  int architectures = 1;
  int64_t bulk = 0;  // orders jobs that have no history: the larger probably takes longer
};

std::string request_line(const Request& request);
std::optional<Request> parse_request_line(std::string_view line);

}  // namespace gpubuild::schedule
