#include "gpubuild/util/encoding.hpp"

#include <boost/locale/encoding_utf.hpp>

#include "gpubuild/util/error.hpp"

namespace gpubuild {
namespace {

std::string from_utf16(std::string_view bytes, bool big_endian) {
  std::u16string units;
  for (size_t at = 0; at + 1 < bytes.size(); at += 2) {
    const auto byte = [&](bool high) {
      return static_cast<unsigned char>(bytes[at + (high == big_endian ? 0 : 1)]);
    };
    units += static_cast<char16_t>(byte(true) << 8 | byte(false));
  }
  try {
    return boost::locale::conv::utf_to_utf<char>(units, boost::locale::conv::stop);
  } catch (const boost::locale::conv::conversion_error&) {
    throw usage_error("this is not valid UTF-16", "save the file as UTF-8");
  }
}

}  // namespace

std::string plain_utf8(std::string_view bytes) {
  const bool is_utf16 = bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff");
  const std::string text =
      is_utf16 ? from_utf16(bytes.substr(2), bytes[0] == '\xfe')
               : std::string(bytes.substr(bytes.starts_with("\xef\xbb\xbf") ? 3 : 0));
  return replace_all(replace_all(text, "\r\n", "\n"), "\r", "\n");
}

std::string xml_escaped(std::string_view text) {
  std::string valid = boost::locale::conv::utf_to_utf<char>(std::string(text));
  std::erase_if(valid, [](unsigned char c) { return c < ' ' && c != '\n' && c != '\t'; });
  for (const auto& [character, entity] :
       {std::pair{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}})
    valid = replace_all(valid, character, entity);
  return valid;
}

}  // namespace gpubuild
