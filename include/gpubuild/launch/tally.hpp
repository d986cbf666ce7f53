// How one build's compiles fared with the cache. Its launchers all add to one file.
#pragma once

#include "gpubuild/util/files.hpp"

namespace gpubuild::launch {

enum class CacheResult : char { not_asked, hit = 'h', miss = 'm', bypass = 'b' };

class Tally {
public:
  // With an empty path nothing is counted.
  explicit Tally(Path file) : m_file(std::move(file)) {}

  const Path& file() const { return m_file; }
  void clear() const;
  void add(CacheResult result) const;
  int64_t count(CacheResult result) const;

  void add_remote_failure() const;
  // Cheap, however long the build has been.
  bool has_remote_failure() const;

private:
  Path failure_marker() const { return Path(m_file).concat(".remote-failed"); }

  Path m_file;
};

}  // namespace gpubuild::launch
