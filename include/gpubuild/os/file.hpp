// What std::filesystem does not offer.
#pragma once

#include <functional>
#include <memory>

#include "gpubuild/util/files.hpp"

namespace gpubuild::os {

// Text that changes whenever the file that the path leads to is rewritten or replaced by another.
// Empty if there is none.
std::string file_stamp(const Path& file);
bool is_writable(const Path& path);

// Several processes may append to one file at once. Failure is ignored.
void append_to_file(const Path& file, std::string_view text);

// A temporary folder that only this user can enter, with a path short enough for a socket in it.
// Removed with its contents when destroyed.
class PrivateFolder {
public:
  // Throws a failure.
  PrivateFolder();
  PrivateFolder(const PrivateFolder&) = delete;
  ~PrivateFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(m_path, ignored);
  }
  const Path& path() const { return m_path; }

private:
  Path m_path;
};

// Held until destroyed, or until the process ends in any way.
class FileLock {
public:
  // Creates the file if need be. If another process holds the lock, calls `on_wait` and waits.
  FileLock(const Path& file, const std::function<void()>& on_wait);

private:
  std::shared_ptr<void> m_handle;
};

// A file's bytes, paged in only where they are read.
class MappedFile {
public:
  // Throws if the file cannot be read.
  explicit MappedFile(const Path& file);
  std::string_view bytes() const { return {static_cast<const char*>(m_start.get()), m_size}; }

private:
  std::shared_ptr<void> m_start;
  size_t m_size = 0;
};

}  // namespace gpubuild::os
