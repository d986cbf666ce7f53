// What a build directory was configured with, and whether that still holds.
//
// Two records in the state folder: configure.json describes the last configure that succeeded, and
// objects.json the tools that the objects were made with. Each is removed before the thing that it
// describes is touched, so an interrupted run is never taken for a finished one.
#pragma once

#include "gpubuild/project/fit.hpp"
#include "gpubuild/tree/ownership.hpp"
#include "gpubuild/tree/prepare.hpp"

namespace gpubuild::tree {

struct Staleness {
  Reset reset = Reset::none;  // none: CMake need not run
  std::string reason;
  bool build_was_killed = false;
};

// What the last configure recorded.
struct Configured {
  Words architectures;  // empty, or a word such as "all", where the project decides
  Words variants;       // that the project adds for the same GPUs, such as their PTX
  std::vector<Path> libraries;
  std::vector<Path> programs;
  bool has_custom_objects = false;  // that a custom command makes and a target links
  std::optional<Error> objection;   // why the build would not be what was asked for
};

// Changes nothing. `environment` is gpubuild's own.
Staleness assess(const settings::Settings& settings, const Environment& environment);

// Call after CMake succeeded. It was started at `started`.
void record_configure(const settings::Settings& settings, const project::Fitted& fitted,
                      const Environment& environment, std::filesystem::file_time_type started);
// Removes the records that the reset is about to make false.
void forget(const Path& build_dir, Reset reset);

std::optional<Configured> read_configured(const Path& build_dir);

}  // namespace gpubuild::tree
