// What the Windows files share: handles that close themselves, and text in UTF-16.
#pragma once

#include <memory>
#include <system_error>

#include <winsock2.h>
// windows.h must follow winsock2.h, or their declarations conflict.
#include <windows.h>

#include "gpubuild/base/error.hpp"

namespace gpubuild::os {

struct HandleCloser {
  void operator()(HANDLE handle) const { CloseHandle(handle); }
};
using OwnedHandle = std::unique_ptr<void, HandleCloser>;

// Takes ownership of a handle. Both null and INVALID_HANDLE_VALUE give an empty one.
inline OwnedHandle owned(HANDLE handle) {
  return OwnedHandle(handle == INVALID_HANDLE_VALUE ? nullptr : handle);
}

// Opens a file or a folder without locking other processes out of it.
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

// The two conversions replace invalid characters, and never fail.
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
