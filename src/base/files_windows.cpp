// MinGW's std::filesystem knows neither links nor junctions, and would delete what they lead to.
#include <windows.h>

#include "gpubuild/base/error.hpp"
#include "gpubuild/base/files.hpp"

namespace gpubuild {
namespace {

// The path with its links resolved. Empty on failure, and for a UNC path, which cmd.exe cannot use.
Path final_path(const Path& existing) {
  constexpr DWORD k_longest_path = 32768;
  constexpr std::wstring_view k_prefix = LR"(\\?\)";
  HANDLE file = CreateFileW(existing.c_str(), 0, 0, nullptr, OPEN_EXISTING,
                            FILE_FLAG_BACKUP_SEMANTICS, nullptr);
  if (file == INVALID_HANDLE_VALUE) return {};
  std::wstring name(k_longest_path, L'\0');
  name.resize(GetFinalPathNameByHandleW(file, name.data(), k_longest_path, VOLUME_NAME_DOS));
  CloseHandle(file);
  return name.find(L':') == k_prefix.size() + 1 ? Path(name.substr(k_prefix.size())) : Path();
}

}  // namespace

// Files in the cloud are reparse points too, but do not stand for another name.
bool is_link(const Path& path) {
  WIN32_FIND_DATAW entry{};
  FindClose(FindFirstFileW(path.c_str(), &entry));
  return (entry.dwFileAttributes & FILE_ATTRIBUTE_REPARSE_POINT) != 0 &&
         (IsReparseTagNameSurrogate(entry.dwReserved0) || entry.dwReserved0 == 0);
}

Path real_path(const Path& path) {
  if (path.empty()) return {};
  Path whole = absolute_from({}, std::filesystem::absolute(path));
  const Path existing = nearest_existing(whole);
  const Path resolved = final_path(existing);
  return resolved.empty() ? whole : absolute_from(resolved, whole.lexically_relative(existing));
}

void remove_tree(const Path& path) {
  const DWORD attributes = GetFileAttributesW(path.c_str());
  if (attributes == INVALID_FILE_ATTRIBUTES) return;
  const bool is_directory = (attributes & FILE_ATTRIBUTE_DIRECTORY) != 0;
  if (is_directory && !is_link(path)) {
    for (const Path& entry : list_folder(path)) remove_tree(entry);
  }
  // Windows deletes no read-only file, and git's objects are read-only.
  if ((attributes & FILE_ATTRIBUTE_READONLY) != 0)
    SetFileAttributesW(path.c_str(), FILE_ATTRIBUTE_NORMAL);
  if ((is_directory ? RemoveDirectoryW : DeleteFileW)(path.c_str()) == 0) {
    const std::string reason = std::system_category().message(static_cast<int>(GetLastError()));
    throw failure(format("cannot remove {}: {}", path, reason));
  }
}

}  // namespace gpubuild
