// Asks CMake which folders a configure's file(GLOB) calls have listed, or looked for in vain.
//
// Only CMake knows what a pattern with a variable in it stands for, and its trace tells that. A
// whole trace would slow the configure, so only the scripts that have such a call are traced. Those
// are looked for before CMake runs, and afterwards among the scripts that it has read. If one was
// missed, the answer is not complete, and CMake has to run again.
#pragma once

#include "gpubuild/builddir/state.hpp"
#include "gpubuild/config/settings/settings.hpp"

namespace gpubuild::configure {

class GlobTrace {
public:
  GlobTrace() = default;
  explicit GlobTrace(const settings::Settings& settings);

  // Has the command write its trace into the folder, where `read` finds it.
  void add_to(os::Command& command, const Path& folder) const;
  void read(const Path& folder);
  // Whether CMake prints this line only because of the trace.
  bool has_caused(std::string_view line) const;

  // CMake has one trace, and the user may have asked for it.
  bool is_possible() const { return m_is_possible; }
  // The names of those scripts that have a glob and were not traced. CMake's own modules, installed
  // packages and downloads do not count.
  Words missed_among(const std::vector<Path>& scripts) const;
  const std::set<std::string>& folders() const { return m_folders; }

private:
  Words untraced_among(const std::vector<Path>& scripts) const;
  void add_folders(const Path& pattern, const Words& options);

  Path m_source_dir;
  Path m_build_dir;
  Path m_build_root;
  Path m_toolkit;
  bool m_is_possible = false;
  Words m_names;  // of the traced scripts, without their folders
  std::set<std::string> m_folders;
};

}  // namespace gpubuild::configure
