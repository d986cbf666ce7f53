// Text as editors on any system save it.
#pragma once

#include <string>
#include <string_view>

namespace gpubuild {

// UTF-8 without a byte order mark and with LF line ends. UTF-16 is recognised by its mark.
std::string plain_utf8(std::string_view bytes);

}  // namespace gpubuild
