// The build tool's command. A plan has the form that is safe to paste; a real run widens it under
// the scheduler, and adds the cache's password.
#pragma once

#include "gpubuild/builddir/outputs.hpp"
#include "gpubuild/compiler/context.hpp"
#include "gpubuild/driver/execution.hpp"

namespace gpubuild::steps {

Recipe planned_build(const settings::Settings& settings);
Path planned_context_file(const Path& build_dir);
compiler::Context planned_context(const action::WriteContext& action);
os::Command with_credentials(os::Command command, const settings::Settings& settings);

// If the line is the one with which Make ends a target.
void note_finished_target(std::string_view line, builddir::BuildEnd& end);

// From its making to its end, the scheduler serves the build's launchers.
class LiveBuild {
public:
  // With a `deferral_folder`, the build keeps going, and what misses the cache is only written down
  // there. Warns if the scheduler cannot be used.
  LiveBuild(const settings::Settings& settings, Execution& execution,
            const Path& deferral_folder = {});
  LiveBuild(const LiveBuild&) = delete;
  ~LiveBuild();

  const os::Command& command() const { return m_command; }
  // Null unless this run's scheduler gives the jobs their turns.
  schedule::Scheduler* scheduler() const;
  // Adds to the outcome what has happened since the last call.
  void count_cache_results();
  // Saves the history, and what the build has made.
  schedule::Timeline finish(const builddir::BuildEnd& end);

private:
  void connect(bool keeps_going);
  void put_under_scheduler();
  schedule::CacheFigures sccache_totals() const;

  const settings::Settings& m_settings;
  Execution& m_execution;
  compiler::Context m_context;
  schedule::Scheduler* m_scheduler = nullptr;  // ours, while it has this build
  Path m_context_file;
  os::Command m_command;
  schedule::CacheFigures m_sccache_totals;
};

}  // namespace gpubuild::steps
