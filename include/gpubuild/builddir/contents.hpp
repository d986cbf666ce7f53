// What lies in a build directory, outside CMake's and gpubuild's own folders.
#pragma once

#include "gpubuild/builddir/state.hpp"
#include "gpubuild/model/cmake/ninja_files.hpp"

namespace gpubuild::builddir {

// Sources that ExternalProject or FetchContent has fetched. Its download step wipes the folder.
struct Download {
  Path folder;
  Path stamps;  // the path of the step's stamps, up to the dash before the step's name
};

// A clone, a download and a virtual environment may hold a user's work, and are not entered.
// Neither is an install prefix.
struct Contents {
  std::vector<Path> files;  // but for those of nested builds
  std::vector<Path> empty_folders;
  std::vector<Path> nested_builds;  // CMake's, also one that someone keeps there for themselves
  std::vector<Path> nested_files;
  std::vector<Path> clones;
  std::vector<Download> downloads;
};

Contents list_contents(const Path& build_dir);

// When the file last changed in any way, as exactly as its file system tells.
os::FileTime last_change(const Path& file);
// Whether the file may have changed at this time or later.
bool is_changed_since(const Path& file, os::FileTime time);

// Whether the output is as a build left it: one of gpubuild's, or one that Ninja's log tells of.
class BuiltFiles {
public:
  BuiltFiles(const Path& build_dir, const TextMap& stamps)
      : m_build_dir(build_dir), m_stamps(stamps) {}
  bool includes(const std::string& name);

private:
  Path m_build_dir;
  const TextMap& m_stamps;
  std::optional<std::map<std::string, cmake::LogEntry>> m_log;
};

std::set<std::string> objects_of(const Path& folder, const cmake::BuildGraph& graph);
// What the build's compiles have read, with absolute names. Under Make, `objects` are asked.
cmake::Dependencies read_dependencies(const Path& build_dir, const std::set<std::string>& objects,
                                      cmake::Detail detail);
Words files_read_by_nested_builds(const Path& build_dir);

}  // namespace gpubuild::builddir
