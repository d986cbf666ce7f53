// made.json: the files that builds have made in a build directory, each as it was left. Objects are
// not in it, since nobody else writes among those.
#pragma once

#include <map>

#include "gpubuild/base/os/file.hpp"
#include "gpubuild/builddir/makers.hpp"

namespace gpubuild::builddir {

class MadeFiles {
public:
  // Empty if there is no record, or it was copied from another directory.
  explicit MadeFiles(const Path& build_dir);
  bool was_recorded() const { return m_was_recorded; }
  void save() const;

  // The declared outputs inside the directory, also those of earlier configurations.
  const std::map<Path, Maker>& outputs() const { return m_outputs; }
  void declare(const cmake::BuildGraph& graph, const std::vector<Maker>& makers);

  // When builds have run; and for which outputs, where that is known.
  struct Window {
    os::FileTime from = os::FileTime::min();
    os::FileTime until = os::FileTime::max();
    std::function<bool(const Path& output)> has_run;
  };
  // Takes what was written among the outputs then as a build's. True if one of them has turned out
  // to be a folder.
  bool absorb(const Window& window);

  // False for a file that was there without a build, or has been changed since.
  bool includes(const Path& file) const;

private:
  Path m_build_dir;
  bool m_was_recorded = false;
  std::map<Path, Maker> m_outputs;
  std::map<Path, std::string> m_stamps;
};

}  // namespace gpubuild::builddir
