// Which files are opened, and which folders are listed, while a command runs, as the kernel tells
// it.
#pragma once

#include <memory>
#include <set>

#include "gpubuild/base/os/file.hpp"
#include "gpubuild/base/text.hpp"

namespace gpubuild::os {

// The kernel reports every process's opens, so too many files may be listed, but never too few.
class ReadWatch {
public:
  // What was opened between two polls. A folder's name ends in a slash.
  struct Batch {
    FileTime from;
    FileTime until;
    std::set<std::string> names;
  };

  // Only these folders, and what lies directly in them, are watched.
  explicit ReadWatch(const Words& folders);
  ~ReadWatch();

  // The kernel keeps a limited number of events, so call this now and then.
  void poll();
  // Nothing if the system cannot watch so many folders, or has lost events.
  std::optional<std::set<std::string>> opened();
  std::optional<std::vector<Batch>> batches();

private:
  struct State;
  std::unique_ptr<State> m_state;
};

}  // namespace gpubuild::os
