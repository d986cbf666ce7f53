// What Ninja remembers of earlier builds: .ninja_log and .ninja_deps. Files have the names that
// the graph gives them.
#pragma once

#include <map>
#include <set>

#include "gpubuild/base/os/file.hpp"
#include "gpubuild/base/text.hpp"

namespace gpubuild::cmake {

inline bool is_for_ninja(const Path& build_dir) {
  return is_file(build_dir / "build.ninja");
}

inline Path ninja_log(const Path& build_dir) {
  return build_dir / ".ninja_log";
}

// A command that has succeeded. Ninja runs one that is not in its log.
struct LogEntry {
  double seconds = 0;
  // The output's time lay between these when the command ended. They are as POSIX counts time.
  os::FileTime earliest;
  os::FileTime latest;
  std::string command;  // a hash, which all its outputs share
};

std::map<std::string, LogEntry> read_ninja_log(const Path& build_dir);
void erase_from_ninja_log(const Path& build_dir, const std::set<std::string>& outputs);

// The files that each compile has read.
struct Dependencies {
  Words files;
  std::map<std::string, std::vector<uint32_t>> of_output;  // as indices of `files`
};

// parse_ninja_deps takes the bytes of .ninja_deps, and stops at a damaged record, as Ninja does.
enum class Detail { files_only, whole };
Dependencies parse_ninja_deps(std::string_view bytes, Detail detail);

}  // namespace gpubuild::cmake
