// The build tool's command as a real run has it: wider, under the scheduler, and with the
// secrets that it needs.
#pragma once

#include "execution.hpp"
#include "gpubuild/base/os/loop.hpp"
#include "gpubuild/builddir/builds.hpp"

namespace gpubuild::driver {

// The scheduler serves the build's launchers from the constructor until `finish`.
class LiveBuild {
public:
  // With a `deferral_folder`, the build keeps going, and what misses the cache is only written down
  // there. Warns if the scheduler cannot be used.
  LiveBuild(const settings::Settings& settings, Execution& execution,
            const Path& deferral_folder = {});
  LiveBuild(const LiveBuild&) = delete;

  const os::Command& command() const { return m_command; }
  // Null unless this run's scheduler gives the jobs their turns.
  schedule::Scheduler* scheduler() const;
  // Adds to the outcome what has happened since the last call.
  void count_cache_results();
  // Takes each line that the build tool prints.
  void read(std::string_view line);
  // Saves the history, and what the build has written. True if the tool has to run once more.
  bool finish(bool has_succeeded);

private:
  void connect(bool keeps_going);
  void put_under_scheduler();
  void poll_watch();
  std::vector<builddir::Run> compile_runs(const schedule::Timeline& timeline) const;
  std::string cache_stamp() const;
  schedule::CacheFigures sccache_totals() const;

  const settings::Settings& m_settings;
  Execution& m_execution;
  compiler::Context m_context;
  schedule::Scheduler* m_scheduler = nullptr;  // ours, while it has this build
  Path m_context_file;
  os::Command m_command;
  Words m_finished_targets;
  std::map<std::string, os::FileTime> m_announced;  // when Make named each object
  schedule::CacheFigures m_sccache_totals;
  std::string m_cache_stamp;             // changes if the build tool runs CMake
  bool m_is_whole;                       // the default target is built, and no other
  std::optional<os::ReadWatch> m_watch;  // for what generators read
  os::Timer m_watch_timer{[this] { poll_watch(); }};
};

}  // namespace gpubuild::driver
