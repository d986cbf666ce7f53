// What a run will do. A dry run prints the very plan that a real run executes.
#pragma once

#include <set>

#include "gpubuild/driver/report/outcome.hpp"
#include "gpubuild/driver/steps.hpp"

namespace gpubuild::plan {

using report::StepId;

// In a stack, every member is through one phase before any begins the next. Members overlap only
// while they build: package managers, GPUs and prefixes are not for sharing.
enum class Phase { prepare, build, deliver };

struct Node {
  StepId id;
  Phase phase = Phase::build;
  std::vector<StepId> after;
  steps::StepPointer step;
};

struct Plan {
  report::Overview overview;
  Path gpubuild;            // that performs the actions
  std::string skip;         // the preset's reason to do nothing at all
  std::vector<Node> nodes;  // each behind those that it waits for

  // The steps that are not done, and wait for none that is not.
  std::vector<Node> ready(const std::set<StepId>& done) const;
  // As it is shown, so without secrets.
  steps::Listing listing_of(const Node& node) const;
  // For showing a stack's plans as one. Give each member after those that it needs.
  void add_member(const Plan& member);
};

// A pure function.
Plan make_plan(const settings::Settings& settings, const builddir::Staleness& staleness);

// Commands for a POSIX shell, or for cmd.exe.
std::string plan_script(const Plan& plan, bool for_windows);
Json plan_json(const Plan& plan, const Notices& notices);

}  // namespace gpubuild::plan
