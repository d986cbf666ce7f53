// <filesystem>, with narrow strings in UTF-8 on Windows too. Include this instead of that.
#pragma once

#include <filesystem>

// Before 12.3, MinGW's library reads them as Latin-1, although it writes UTF-8 (GCC bug 95048).
#if defined(_WIN32) && defined(_GLIBCXX_RELEASE) && _GLIBCXX_RELEASE < 13
template <>
inline auto std::filesystem::path::_S_convert(const char* first, const char* last) {
  return _S_convert(reinterpret_cast<const char8_t*>(first),
                    reinterpret_cast<const char8_t*>(last));
}
#endif
