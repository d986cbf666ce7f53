// Ninja's record of the commands that have succeeded. It runs a command that is not in there.
#pragma once

#include "gpubuild/base/environment.hpp"
#include "gpubuild/base/os/file.hpp"

namespace gpubuild::builddir {

inline Path ninja_log(const Path& build_dir) {
  return build_dir / ".ninja_log";
}

// Each output's last line, by the output's name in the graph.
TextMap read_ninja_log(const Path& build_dir);
// How long the command took; and its output's time, as POSIX systems count it.
double seconds_in(std::string_view log_line);
os::FileTime time_in(std::string_view log_line);

// Has the build tool make these again, where they are still there. Their contents stay.
void outdate(const Path& build_dir, const std::vector<Path>& outputs);

}  // namespace gpubuild::builddir
