// The build tool's command with what only a real run has: the cache's password and figures, and the
// scheduler.
#pragma once

#include "cache_meter.hpp"
#include "gpubuild/run/runner.hpp"
#include "gpubuild/schedule/scheduler.hpp"

namespace gpubuild::run {

// The plan has the remote cache's address without its password.
os::Command with_credentials(os::Command command, const settings::Settings& settings);

struct LiveBuild {
  // `earlier` is from this run's other steps. Warns if the scheduler cannot be started.
  LiveBuild(const os::Command& planned, const settings::Settings& settings, Runner& runner,
            const report::CacheFigures& earlier);

  os::Command command;
  CacheMeter meter;
  std::unique_ptr<schedule::Scheduler> scheduler;  // null without one
};

}  // namespace gpubuild::run
