// The gate that every deletion in a build directory passes. Whatever it is asked for, it removes
// nothing outside the directory, and follows no link.
#pragma once

#include "gpubuild/builddir/made.hpp"

namespace gpubuild::builddir {

class Remover {
public:
  enum class Mode { removes, only_lists };

  explicit Remover(const Path& build_dir, Mode mode = Mode::removes);

  const Path& build_dir() const { return m_build_dir; }
  bool only_lists() const { return m_mode == Mode::only_lists; }
  // Whether the path itself is inside, wherever it may lead.
  bool reaches(const Path& path) const;

  // For a name that only CMake, a compiler or gpubuild writes to. A folder goes whole.
  void remove_own(const Path& path);
  // For a declared output: what a build made of it goes, but no other output that lies in it.
  // True if nothing is left.
  bool remove_output(const Path& output, const MadeFiles& made);
  // From this folder upwards, as far as they are empty, and not `top` itself.
  void remove_empty_folders(Path folder, const Path& top) const;

  const std::vector<Path>& removed() const { return m_removed; }
  int64_t bytes() const { return m_bytes; }
  // Outputs that were left, because someone has changed them since the build.
  const std::vector<Path>& spared() const { return m_spared; }

private:
  void remove_file(const Path& file);
  bool remove_made(const Path& path, const MadeFiles& made);

  Path m_build_dir;
  Path m_real_build_dir;
  Mode m_mode;
  std::vector<Path> m_removed;
  std::vector<Path> m_spared;
  int64_t m_bytes = 0;
};

// A file or folder of gpubuild's own, by its name in the state folder.
void remove_state(const Path& build_dir, std::string_view name);

}  // namespace gpubuild::builddir
