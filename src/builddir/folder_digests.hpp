// Fingerprints of all that is in a folder, by content. A folder is read only if a name, a size or a
// time in it differs from the last time.
#pragma once

#include "gpubuild/base/environment.hpp"
#include "gpubuild/base/files.hpp"

namespace gpubuild::builddir {

// Follows links. Leaves out build directories, version control, and what editors and Python drop.
std::vector<Path> input_files(const Path& folder, const std::vector<Path>& left_out = {});

class FolderDigests {
public:
  explicit FolderDigests(const Path& build_dir);

  // A file counts as a folder that holds only it.
  std::string of(const Path& folder, const std::vector<Path>& left_out = {});
  void save() const;

private:
  Path m_build_dir;
  TextMap m_known;  // the contents' digest, by the digest of the stamps
  TextMap m_used;
};

}  // namespace gpubuild::builddir
