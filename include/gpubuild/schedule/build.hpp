// The scheduler's state for one run of a build tool: what its jobs cost, and whether it failed.
//
// The tool has started far more launchers than may run, and after an error it waits for them all.
// So when a job fails, the others are held, in every build. They are cancelled only once the tool
// has reported the failure, for it may be one that the tool ignores, or a compile that was merely
// tried.
#pragma once

#include <set>

#include "gpubuild/schedule/timeline.hpp"

namespace gpubuild::schedule {

struct BuildSetup {
  Path build_dir;
  Path history_file;
  Words processors;  // of each architecture that the compiles are for
  bool keeps_going = false;
  bool has_cache = false;
  bool is_scheduled = true;  // if not, every job runs at once, and only the cache's results count
  std::string member;        // of a stack
  // The seconds of the longest chain of builds that wait for this one. Called once, for the first
  // job.
  std::function<double()> seconds_behind;
};

class Build {
public:
  Build(BuildSetup setup, double now) : m_setup(std::move(setup)), m_began(now) {}

  const BuildSetup& setup() const { return m_setup; }
  // The name relative to the build directory, as in the history and the build tool's messages.
  std::string short_name(const std::string& name) const;
  std::optional<Cost> known_cost(const JobSpec& spec);
  double seconds_behind();
  bool awaits_first_job() const { return !m_history; }
  int64_t largest_budget() const { return m_timeline.capacity.bytes; }

  void note_start(const Job& job, Capacity capacity);
  // `cost` is given if the job ran to its end here.
  void note_end(const Job& job, Ending ending, double now, const std::optional<Cost>& cost);
  void note_memory(double now, int64_t bytes, Capacity capacity);

  // Whether a job that makes this file has started, outside any nested build.
  bool has_begun(const std::string& file) const { return m_begun.contains(file); }
  void confirm_failure(const std::string& file);
  // Releases the held jobs if the build tool has reported no failure soon after the last job ended.
  void release_if_silent(double now);
  bool is_suspect() const { return m_is_suspect; }
  bool has_failed() const { return m_has_failed; }
  bool can_be_cancelled(const Job& job) const;
  void note_cancelled() { m_has_cancelled = true; }
  // Whether the build has lost jobs to another build's failure, and has no failure of its own.
  bool was_cut_short() const { return m_has_cancelled && m_failed.empty(); }

  // Saves the history. `is_complete`: the build ran to its end.
  Timeline finish(bool is_complete);

private:
  void note_capacity(Capacity capacity);
  void add_costs_of_split_files();
  void add_processor_costs();

  BuildSetup m_setup;
  double m_began;
  std::optional<History> m_history;  // read for the first job: most builds have none
  History m_learned;
  Timeline m_timeline;
  std::set<std::string> m_begun;
  std::set<std::string> m_failed;
  double m_last_end = 0;
  bool m_is_suspect = false;
  bool m_has_failed = false;
  bool m_has_cancelled = false;
  std::optional<double> m_seconds_behind;
};

// The file that the job makes. Several jobs make an archive, with names like "libx.a (ranlib)".
std::string file_made_by(const JobSpec& spec);

}  // namespace gpubuild::schedule
