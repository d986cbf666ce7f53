#include "gpubuild/base/os/file.hpp"

#include <array>
#include <fstream>

#include "gpubuild/base/error.hpp"
#include "gpubuild/base/hash.hpp"

namespace gpubuild::os {
namespace {

// A PrivateFolder's owner holds this lock. The file is locked before it gets this name, so that no
// other process takes a new folder for an abandoned one.
constexpr std::string_view k_owners_lock = "gpubuild.lock";

// Another process may be removing it too, and then MinGW's std::filesystem::remove_all never ends.
void try_to_remove(const Path& folder) {
  try {
    remove_tree(folder);
  } catch (const Error&) {
    return;  // the next PrivateFolder tries again
  }
}

}  // namespace

FileLock::FileLock(const Path& file, const std::function<void()>& on_wait) : FileLock(file) {
  if (lock(false)) return;
  on_wait();
  lock(true);
}

std::optional<FileLock> FileLock::try_lock(const Path& file) {
  FileLock candidate(file);
  return candidate.lock(false) ? std::optional(candidate) : std::nullopt;
}

std::string content_digest(const Path& file) {
  if (!is_file(file)) return {};
  std::ifstream stream(file, std::ios::binary);
  Hasher hasher;
  for (std::array<char, 65536> block; stream;) {
    stream.read(block.data(), block.size());
    hasher.add({block.data(), static_cast<size_t>(stream.gcount())});
  }
  return stream.eof() && !stream.bad() ? hasher.digest() : "";
}

std::optional<FileTimes> times_of(const Path& path) {
  return status_of(path.string(), Links::keep);
}

PrivateFolder::PrivateFolder() : m_path(create()) {
  std::error_code ignored;
  m_lock.emplace(m_path / "new", [] {});
  std::filesystem::rename(m_path / "new", m_path / k_owners_lock, ignored);
  remove_abandoned();
}

PrivateFolder::~PrivateFolder() {
  m_lock.reset();
  try_to_remove(m_path);
}

void PrivateFolder::remove_abandoned() const {
  std::error_code error;
  for (std::filesystem::directory_iterator entry(m_path.parent_path(), error), end;
       !error && entry != end; entry.increment(error)) {
    const Path& folder = entry->path();
    if (folder.filename().string().starts_with("gpubuild-") && folder != m_path &&
        is_this_users(folder) && FileLock::is_free(folder / k_owners_lock)) {
      try_to_remove(folder);
    }
  }
}

}  // namespace gpubuild::os
