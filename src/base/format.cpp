#define FMT_HEADER_ONLY
#include "gpubuild/base/format.hpp"

#include <fmt/format.h>

namespace gpubuild {

std::string Formatter::render(fmt::string_view pattern, fmt::format_args arguments) {
  return fmt::vformat(pattern, arguments);
}

}  // namespace gpubuild
