// Finds why a command failed, among the lines that merely follow from it.
#pragma once

#include "gpubuild/report/events.hpp"

namespace gpubuild::report {

struct Cause {
  Words lines;      // the error with its context, or else the last words of what failed
  std::string fix;  // empty unless the error is a well-known one
};

// `output` is all that a failed compiler, CMake, Ninja or Make printed.
Cause find_cause(std::string_view output);

// The same for the step that ran last.
class CauseFinder : public Observer {
public:
  void step_started(const plan::Step& step) override;
  void output(std::string_view line) override;
  Cause cause() const { return find_cause(m_output); }

private:
  std::string m_output;
};

}  // namespace gpubuild::report
