#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "descriptor_posix.hpp"
#include "gpubuild/base/os/file.hpp"
#include "gpubuild/base/os/system.hpp"

namespace gpubuild::os {
namespace {

FileTime file_time(timespec at) {
  return FileTime(std::chrono::seconds(at.tv_sec) + std::chrono::nanoseconds(at.tv_nsec));
}

}  // namespace

std::string file_stamp(const Path& file) {
  struct stat status = {};
  if (stat(file.c_str(), &status) != 0) return {};
#ifdef __APPLE__
  const timespec modified = status.st_mtimespec;
#else
  const timespec modified = status.st_mtim;
#endif
  // No inode or change time: those differ between containers made from one image.
  return format("{}:{}.{}", status.st_size, modified.tv_sec, modified.tv_nsec);
}

bool is_writable(const Path& path) {
  return access(path.c_str(), W_OK) == 0;
}

std::optional<FileStatus> status_of(const std::string& path, Links links) {
  using enum FileStatus::Kind;
  struct stat status = {};
  if ((links == Links::follow ? stat : lstat)(path.c_str(), &status) != 0) return std::nullopt;
#ifdef __APPLE__
  const FileTimes times{file_time(status.st_mtimespec), file_time(status.st_ctimespec)};
#else
  const FileTimes times{file_time(status.st_mtim), file_time(status.st_ctim)};
#endif
  const mode_t mode = status.st_mode;
  return FileStatus{times,
                    S_ISREG(mode)   ? file
                    : S_ISDIR(mode) ? folder
                    : S_ISLNK(mode) ? link
                                    : other,
                    static_cast<uint64_t>(status.st_size), static_cast<uint64_t>(status.st_dev),
                    status.st_ino};
}

FileTime file_clock_now() {
  timespec now{};
#ifdef CLOCK_REALTIME_COARSE
  clock_gettime(CLOCK_REALTIME_COARSE, &now);
#else
  clock_gettime(CLOCK_REALTIME, &now);
#endif
  return file_time(now);
}

bool set_modified(const Path& path, FileTime time) {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(time);
  const timespec times[] = {{0, UTIME_OMIT},
                            {seconds.time_since_epoch().count(), (time - seconds).count()}};
  return utimensat(AT_FDCWD, path.c_str(), times, AT_SYMLINK_NOFOLLOW) == 0;
}

void append_to_file(const Path& file, std::string_view text) {
  const Descriptor descriptor(open(file.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
  [[maybe_unused]] const auto ignored = write(descriptor.get(), text.data(), text.size());
}

std::shared_ptr<void> make_named_pipe(const Path& file, std::string_view contents) {
  if (mkfifo(file.c_str(), 0600) != 0) return nullptr;
  const auto pipe = std::make_shared<Descriptor>(open(file.c_str(), O_RDWR | O_CLOEXEC));
  return write(pipe->get(), contents.data(), contents.size()) < 0 ? nullptr : pipe;
}

Path PrivateFolder::create() {
  constexpr size_t k_longest_parent = 80;
  for (const std::string& parent : {lookup(environment(), "TMPDIR"), std::string("/tmp")}) {
    std::string pattern = parent + "/gpubuild-XXXXXX";
    if (parent.starts_with('/') && parent.size() <= k_longest_parent &&
        mkdtemp(pattern.data()) != nullptr) {
      return pattern;
    }
  }
  throw failure(format("cannot create a temporary folder: {}", std::strerror(errno)),
                "set TMPDIR to a folder that you can write to");
}

bool PrivateFolder::is_this_users(const Path& folder) {
  struct stat status = {};
  return lstat(folder.c_str(), &status) == 0 && S_ISDIR(status.st_mode) &&
         status.st_uid == geteuid();
}

FileLock::FileLock(const Path& file) {
  const auto descriptor =
      std::make_shared<Descriptor>(open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  if (!*descriptor) throw failure(format("cannot open {}: {}", file, std::strerror(errno)));
  m_handle = descriptor;
}

bool FileLock::lock(bool waits) {
  const int descriptor = static_cast<const Descriptor*>(m_handle.get())->get();
  return flock(descriptor, waits ? LOCK_EX : LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

bool FileLock::is_free(const Path& file) {
  const Descriptor descriptor(open(file.c_str(), O_RDWR | O_CLOEXEC | O_NOFOLLOW));
  return descriptor && flock(descriptor.get(), LOCK_EX | LOCK_NB) == 0;
}

MappedFile::MappedFile(const Path& file) {
  const auto unreadable = [&] { return failure(std::strerror(errno)); };
  const Descriptor descriptor(open(file.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status = {};
  if (!descriptor || fstat(descriptor.get(), &status) != 0) throw unreadable();
  m_size = static_cast<size_t>(status.st_size);
  if (m_size == 0) return;
  void* const start = mmap(nullptr, m_size, PROT_READ, MAP_PRIVATE, descriptor.get(), 0);
  if (start == MAP_FAILED) throw unreadable();  // NOLINT(performance-no-int-to-ptr)
  m_start.reset(start, [size = m_size](void* mapping) { munmap(mapping, size); });
}

}  // namespace gpubuild::os
