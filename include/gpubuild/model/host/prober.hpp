// Asks other programs about the host, with a timeout, and remembers their answers in the user's
// cache folder so that an up-to-date build starts none of them.
#pragma once

#include "gpubuild/base/os/process.hpp"

namespace gpubuild::host {

struct ProbeCaching {
  bool recall = true;
  bool remember = true;
};

class Prober {
public:
  Prober(Environment environment, ProbeCaching caching);

  const Environment& environment() const { return m_environment; }
  // Finds a program on PATH, or else in one of the folders; empty if it is in neither.
  Path find(const std::string& program, const std::vector<Path>& folders = {}) const;

  enum class Patience {
    gives_up,          // at the timeout
    waits,             // past it, saying so, because the build cannot do without the answer
    waits_and_retries  // and does not remember a failure
  };

  struct Question {
    Words argv;
    // What else the answer depends on, beside the program's file and the GPU-related variables.
    std::string circumstances;
    Environment set;
    Words unset;
    Patience patience = Patience::gives_up;
  };
  // Runs the program, or recalls its answer. One that did not come in time is not remembered.
  os::Captured ask(const Question& question);

  // Stops using remembered answers. Returns whether any has been used so far.
  bool stop_recalling();

private:
  Environment m_environment;
  ProbeCaching m_caching;
  bool m_has_recalled = false;
};

}  // namespace gpubuild::host
