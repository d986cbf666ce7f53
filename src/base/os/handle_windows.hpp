// What the Windows files share: handles that close themselves, and text in UTF-16.
#pragma once

#include <memory>
#include <system_error>

#include <winsock2.h>
// After winsock2.h, which it would otherwise contradict.
#include <windows.h>

#include "gpubuild/base/error.hpp"

namespace gpubuild::os {

struct HandleCloser {
  void operator()(HANDLE handle) const { CloseHandle(handle); }
};
using OwnedHandle = std::unique_ptr<void, HandleCloser>;

// Empty for both of Windows's ways to say that there is none.
inline OwnedHandle owned(HANDLE handle) {
  return OwnedHandle(handle == INVALID_HANDLE_VALUE ? nullptr : handle);
}

// Without keeping anyone else from the file. Folders open too.
inline OwnedHandle open_file(const wchar_t* name, DWORD access, DWORD creation = OPEN_EXISTING) {
  return owned(CreateFileW(name, access, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                           nullptr, creation, FILE_FLAG_BACKUP_SEMANTICS, nullptr));
}

inline std::string last_error() {
  return std::system_category().message(static_cast<int>(GetLastError()));
}

inline uint64_t as_number(FILETIME time) {
  return uint64_t{time.dwHighDateTime} << 32 | time.dwLowDateTime;
}

// Both replace what is not valid, and never fail.
inline std::wstring widen(std::string_view text, UINT code_page = CP_UTF8) {
  std::wstring wide(text.size(), L'\0');
  const int size = static_cast<int>(text.size());
  wide.resize(
      static_cast<size_t>(MultiByteToWideChar(code_page, 0, text.data(), size, wide.data(), size)));
  return wide;
}

inline std::string narrow(std::wstring_view wide) {
  std::string text(3 * wide.size(), '\0');
  const int size = static_cast<int>(wide.size());
  text.resize(static_cast<size_t>(
      WideCharToMultiByte(CP_UTF8, 0, wide.data(), size, text.data(), 3 * size, nullptr, nullptr)));
  return text;
}

}  // namespace gpubuild::os
