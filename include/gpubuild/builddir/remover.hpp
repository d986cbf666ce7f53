// The only code that deletes what a build or a user has made. Whatever it is asked for, it touches
// nothing outside its folder, follows no link, and enters no folder that holds a `.git`.
#pragma once

#include "gpubuild/base/error.hpp"
#include "gpubuild/base/files.hpp"

namespace gpubuild::builddir {

// Text that changes when the file is written. A link's is of the link itself.
std::string stamp_of(const Path& file);
// Whether the file is unchanged since the stamp. An archive, as in a pipeline's cache, may have cut
// its time to whole seconds.
bool has_stamp(const Path& file, std::string_view stamp);

class Remover {
public:
  enum class Mode { removes, only_lists };

  explicit Remover(const Path& folder, Mode mode = Mode::removes);

  const Path& folder() const { return m_folder; }
  bool only_lists() const { return m_mode == Mode::only_lists; }
  bool reaches(const Path& path) const;

  // For a name that only CMake, a compiler or gpubuild writes to, or that the user has spelled out.
  // A folder goes whole.
  void remove_own(const Path& path);
  // For a file that may be someone's: it goes only if it is as a build left it. True if it is gone.
  bool remove_unchanged(const Path& file, std::string_view stamp);
  // For a file or a folder that is in the way: it moves into the state folder, where it replaces
  // nothing. Returns its new name, or nothing if it is out of reach.
  Path set_aside(const Path& path) { return set_aside(path, m_folder); }
  // For a folder that is no build directory: the state folder is that of `build_dir`.
  Path set_aside(const Path& path, const Path& build_dir);
  // Removes this folder and its parents, as far as they are empty and pass `may_go`.
  void remove_empty_folders(Path folder, const std::function<bool(const Path&)>& may_go) const;

  const std::vector<Path>& removed() const { return m_removed; }
  int64_t bytes() const { return m_bytes; }

private:
  void count(const Path& file);

  Path m_folder;
  Path m_real_folder;
  Mode m_mode;
  std::vector<Path> m_removed;
  int64_t m_bytes = 0;
};

// Removes a file or folder of gpubuild's own, by its name in the state folder.
void remove_state(const Path& build_dir, std::string_view name);
// A preset's `remove` step. Throws a failure before anything goes if a pattern has gone wrong.
void remove_matching(const Words& patterns);

// The note for files that were set aside, by their earlier names.
std::string describe_set_aside(const std::vector<Path>& files, const Path& build_dir);

}  // namespace gpubuild::builddir
