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
  // On PATH, else in one of the folders; empty if nowhere.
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
  // An answer that did not come in time is not remembered.
  os::Captured ask(const Question& question);

  // From now on every question is really asked. False if that changes nothing so far.
  bool stop_recalling();

private:
  Environment m_environment;
  ProbeCaching m_caching;
  bool m_has_recalled = false;
};

}  // namespace gpubuild::host
