// fmt::format that also takes paths. The formatting code is compiled once, in format.cpp, instead
// of in every file that uses header-only fmt.
#pragma once

#include <string>
#include <type_traits>

#define FMT_ASSERT(condition, message) static_cast<void>(0)  // its handler is in the library
#if __has_include(<fmt/base.h>)
#include <fmt/base.h>
#else
#include <fmt/core.h>
#endif

#include "gpubuild/base/filesystem.hpp"

namespace gpubuild {

// `format` is an object, so that argument-dependent lookup cannot prefer std::format.
inline constexpr class Formatter {
  template <typename T>
  using Printed =
      std::conditional_t<std::is_same_v<T, std::filesystem::path>, const std::string, const T&>;

public:
  template <typename... Arguments>
  std::string operator()(fmt::format_string<Printed<Arguments>...> pattern,
                         const Arguments&... arguments) const {
#if FMT_VERSION >= 100000
    return erase_types(pattern.get(), printed(arguments)...);
#else
    return erase_types(pattern, printed(arguments)...);
#endif
  }

private:
  static std::string printed(const std::filesystem::path& path) {
    return path.generic_string();
  }
  template <typename T>
  static const T& printed(const T& value) {
    return value;
  }
  template <typename... Arguments>
  static std::string erase_types(fmt::string_view pattern, const Arguments&... arguments) {
    return render(pattern, fmt::make_format_args(arguments...));
  }
  static std::string render(fmt::string_view pattern, fmt::format_args arguments);
} format;

}  // namespace gpubuild
