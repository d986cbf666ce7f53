// Text as editors on any system save it, and as XML holds it.
#pragma once

#include <string>
#include <string_view>

namespace gpubuild {

// UTF-8 without a byte order mark and with LF line ends. UTF-16 is recognised by its mark.
std::string plain_utf8(std::string_view bytes);

// For an element or an attribute of XML or HTML. What is not UTF-8, and control characters that
// XML forbids, are left out.
std::string xml_escaped(std::string_view text);

}  // namespace gpubuild
