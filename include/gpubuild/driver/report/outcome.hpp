// How a run began and ended, for people and for pipelines.
#pragma once

#include "gpubuild/base/json.hpp"
#include "gpubuild/base/os/system.hpp"
#include "gpubuild/config/settings/settings.hpp"
#include "gpubuild/driver/kernels/report.hpp"
#include "gpubuild/driver/report/events.hpp"

namespace gpubuild::report {

struct Overview {
  std::string preset;
  std::string backend;
  Words architectures;
  int jobs = 1;
  Path source_dir;
  Path build_dir;
  options::Membership membership;

  void add_member(const Overview& member);
};

Overview overview_of(const settings::Settings& settings);

struct Outcome {
  Overview overview;
  Path log;
  std::optional<Error> error;
  std::vector<StepResult> steps;
  schedule::CacheFigures cache;
  schedule::Timeline timeline;
  bool gpu_was_asked_for = false;
  bool has_read_binaries = false;
  bool saw_no_compile = false;  // under `exec`
  Words built_architectures;    // as read from them
  std::vector<Path> libraries;
  std::vector<Path> packages;
  std::vector<Path> installed_in;
  Path test_results;
  std::vector<FileReport> files;

  // Of a stack. The rest is then the sum of theirs.
  std::vector<Outcome> members;
  double seconds = 0;
  std::string unfinished;  // of a member without an error of its own: "stopped" or "blocked"

  void add_member(const Outcome& member);
  int exit_status() const { return error ? error->exit_status() : 0; }
};

// These two write a run's records into the state folder, for `gpubuild why` and `gpubuild report`.
// A run that did no work leaves the earlier ones. The first also sets `misses_for_paths`.
void keep_compile_log(const std::string& log, const Path& build_dir, Outcome& outcome);
void keep_timeline(const Outcome& outcome, const Path& build_dir);

// "tinyblas: Release, HIP for gfx90a"
std::string describe_build(const settings::Settings& settings);

}  // namespace gpubuild::report
