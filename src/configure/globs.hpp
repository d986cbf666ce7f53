// Asks CMake which folders a configure's file(GLOB) calls have listed, or looked for in vain.
//
// Only CMake knows what a pattern with a variable in it stands for, and its trace tells that. Every
// script is traced, since a function of any package or download may look where the project points
// it.
#pragma once

#include "gpubuild/config/settings/settings.hpp"

namespace gpubuild::configure {

class GlobTrace {
public:
  GlobTrace() = default;
  explicit GlobTrace(const settings::Configuration& configuration);

  // Has the command write its trace into the folder, where `read` finds it.
  void add_to(os::Command& command, const Path& folder) const;
  void read(const Path& folder);
  // Whether CMake prints this line only because of the trace.
  bool has_caused(std::string_view line) const;

  // False if the last run of CMake left no trace: it has only one, which the user may have taken.
  bool is_complete() const { return m_is_complete; }
  const std::set<std::string>& folders() const { return m_folders; }

private:
  void add_folders(const Path& pattern, const Words& options);

  Path m_source_dir;
  Path m_build_dir;
  Path m_build_root;
  Words m_options;  // for CMake; none if the user traces
  bool m_is_complete = false;
  std::set<std::string> m_folders;
};

}  // namespace gpubuild::configure
