// The memory that one run's jobs may use. It follows the machine: it falls when other programs take
// memory, and rises when they give it back.
//
// A job that has just started has not taken its memory yet, so two gpubuilds would both count on
// it. Each therefore keeps a file in a shared folder with what it uses and what it has promised.
// From reading those files to writing its own, it holds a lock on the folder.
#pragma once

#include <fstream>

#include "gpubuild/schedule/queue.hpp"

namespace gpubuild::schedule {

struct Claim {
  int64_t used = 0;
  int64_t promised = 0;  // includes `used`

  bool operator==(const Claim&) const = default;
};

class MemoryBudget {
public:
  struct Setup {
    std::optional<int64_t> asked;        // --memory
    std::function<int64_t()> available;  // on the machine, now
    Path claims_file;                    // ours, beside the others'; empty to do without
  };

  explicit MemoryBudget(Setup setup) : m_setup(std::move(setup)) {}
  MemoryBudget(const MemoryBudget&) = delete;
  ~MemoryBudget();

  // Runs `decide` under the folder's lock. If a suspended gpubuild holds that, it soon goes on
  // without.
  void exclusively(const std::function<void()>& decide);
  // `now` is in seconds, on a clock that the machine's processes share.
  Budget budget(int64_t used, double now);
  // Call at least once a second while the claim is not empty, or it lapses.
  void publish(Claim claim, double now);

private:
  bool open_claims_file();

  Setup m_setup;
  int64_t m_ceiling = 0;  // the most memory that builds have had available
  int64_t m_room = 0;     // available to our jobs at the last reading
  std::optional<double> m_asked_at;
  std::fstream m_file;
  Claim m_published;
  double m_published_at = 0;
};

}  // namespace gpubuild::schedule
