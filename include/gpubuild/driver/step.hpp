// A step is one thing that a run does to a project. Each kind has a file, with how it is shown,
// when it can be skipped, what it runs and what it records.
#pragma once

#include <memory>

#include "gpubuild/config/settings/settings.hpp"
#include "gpubuild/driver/actions.hpp"

namespace gpubuild::steps {

inline constexpr std::string_view k_command = "command";
// The kind of the step that only gpubuild itself can run. The build is complete without it.
inline constexpr std::string_view k_slurm = "slurm";

struct Recipe {
  os::Command command;
  std::vector<Action> before;       // ready the directory for the command
  std::vector<Action> after;        // finish its work
  std::vector<Words> alternatives;  // commands to try in turn if it fails, each after `before`
};

// How a dry run shows a step, so that it can be pasted.
struct Listing {
  std::string name;
  Recipe recipe;
  std::string reason;           // why it runs, where that is not plain
  std::string skip;             // why it does not
  std::string kind{k_command};  // or the name of the action that is its command
};

class Execution;

class Step {
public:
  explicit Step(Listing listing) : m_listing(std::move(listing)) {}
  virtual ~Step() = default;

  const Listing& listing() const { return m_listing; }
  // Asked when its turn has come. If it is not needed, it has left in the outcome what a run would.
  virtual bool is_needed(Execution& /*execution*/) const { return listing().skip.empty(); }
  // Throws an Error if it fails.
  virtual void run(Execution& execution) const = 0;

private:
  Listing m_listing;
};

using StepPointer = std::shared_ptr<const Step>;
using SharedSettings = std::shared_ptr<const settings::Settings>;

// `gpubuild action ...`
Words action_argv(const Path& gpubuild, const Action& action);

}  // namespace gpubuild::steps
