// What std::filesystem does not offer.
#pragma once

#include <chrono>
#include <functional>
#include <memory>

#include "gpubuild/base/files.hpp"

namespace gpubuild::os {

// The size and modification time of the file that the path leads to, as text.
// Empty if there is none.
std::string file_stamp(const Path& file);
// The strong_digest of the file's bytes. Empty if it cannot be read.
std::string content_digest(const Path& file);
bool is_writable(const Path& path);

using FileTime = std::chrono::sys_time<std::chrono::nanoseconds>;
// Older than any input of a build.
inline constexpr FileTime k_long_ago{std::chrono::hours(24 * 366 * 11)};

struct FileTimes {
  FileTime modified;
  FileTime changed;  // ctime, which a copy that keeps `modified` still changes
};

// These two do not follow a link, and are as exact as the file system.
std::optional<FileTimes> times_of(const Path& path);
bool set_modified(const Path& path, FileTime time);

struct FileStatus : FileTimes {
  enum class Kind { file, folder, link, other };

  Kind kind = Kind::other;
  uint64_t size = 0;
  uint64_t device = 0;
  uint64_t inode = 0;
};

enum class Links { follow, keep };
std::optional<FileStatus> status_of(const std::string& path, Links links = Links::follow);
// The clock from which files get their times. It lags the system's by up to one tick.
FileTime file_clock_now();

// Several processes may append to one file at once. Failure is ignored.
void append_to_file(const Path& file, std::string_view text);

// A named pipe, which keeps what is written to it for as long as the result lives. Null where the
// system has none.
std::shared_ptr<void> make_named_pipe(const Path& file, std::string_view contents);

// Held until destroyed, or until the process ends in any way.
class FileLock {
public:
  // Creates the file if need be. If another process holds the lock, calls `on_wait` and waits.
  FileLock(const Path& file, const std::function<void()>& on_wait);
  // The same without waiting; nullopt if another process holds the lock.
  static std::optional<FileLock> try_lock(const Path& file);
  // Whether the file is there, and certainly held by nobody.
  static bool is_free(const Path& file);

private:
  explicit FileLock(const Path& file);
  // False if another process holds the lock. A file system without locks is no reason to refuse a
  // build, so any other error counts as success.
  bool lock(bool waits);

  std::shared_ptr<void> m_handle;
};

// A temporary folder that only this user can enter, with a path short enough for a socket in it.
// Removed with its contents when destroyed, or by the next one if its process was killed.
class PrivateFolder {
public:
  // Throws a failure.
  PrivateFolder();
  PrivateFolder(const PrivateFolder&) = delete;
  ~PrivateFolder();
  const Path& path() const { return m_path; }

private:
  static Path create();
  static bool is_this_users(const Path& folder);
  void remove_abandoned() const;

  Path m_path;
  std::optional<FileLock> m_lock;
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
