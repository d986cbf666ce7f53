#include "gpubuild/base/text.hpp"

#include <charconv>

#include <boost/locale/encoding_utf.hpp>

#include "gpubuild/base/error.hpp"
#include "gpubuild/base/format.hpp"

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

std::string_view trim(std::string_view text, std::string_view characters) {
  const size_t first = text.find_first_not_of(characters);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(characters) - first + 1);
}

std::string lower(std::string_view text) {
  std::string result(text);
  for (char& c : result) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return result;
}

std::string upper(std::string_view text) {
  std::string result(text);
  for (char& c : result) {
    if (c >= 'a' && c <= 'z') c = static_cast<char>(c - 'a' + 'A');
  }
  return result;
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (size_t at = 0; !from.empty() && (at = text.find(from)) != std::string_view::npos;) {
    result.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return result.append(text);
}

Words split(std::string_view text, std::string_view separators) {
  Words pieces;
  while (!text.empty()) {
    const size_t end = std::min(text.find_first_of(separators), text.size());
    if (const auto piece = trim(text.substr(0, end)); !piece.empty()) pieces.emplace_back(piece);
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return pieces;
}

std::vector<std::string_view> lines(std::string_view text) {
  std::vector<std::string_view> result;
  while (!text.empty()) {
    auto [line, rest] = split_once(text, "\n");
    if (line.ends_with('\r')) line.remove_suffix(1);
    result.push_back(line);
    text = rest;
  }
  return result;
}

std::pair<std::string_view, std::string_view> split_once(std::string_view text,
                                                         std::string_view separator) {
  const size_t at = text.find(separator);
  if (at == std::string_view::npos) return {text, {}};
  return {text.substr(0, at), text.substr(at + separator.size())};
}

std::string join(const Words& words, std::string_view separator) {
  std::string result;
  for (const std::string& word : words) {
    if (&word != &words.front()) result += separator;
    result += word;
  }
  return result;
}

std::string word_after(const Words& words, std::string_view option) {
  const auto found = std::find(words.begin(), words.end(), option);
  return words.end() - found >= 2 ? found[1] : "";
}

std::optional<int64_t> parse_integer(std::string_view text) {
  int64_t number = 0;
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number);
  if (error != std::errc() || stop != end) return std::nullopt;
  return number;
}

std::string strip_escapes(std::string_view text) {
  std::string result;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] != '\x1b') {
      result += text[at];
    } else if (text.substr(at + 1).starts_with('[')) {
      while (at < text.size() && !is_letter(text[at])) ++at;
    }
  }
  return result;
}

std::string counted(size_t count, std::string_view noun) {
  return format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string first_few(Words items, size_t most) {
  if (items.size() <= most) return join(items, ", ");
  const size_t more = items.size() - most;
  items.resize(most);
  return format("{} and {} more", join(items, ", "), more);
}

std::string digest(std::string_view text) {
  uint64_t hash = 0xcbf29ce484222325;  // FNV-1a
  for (const char c : text) hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001b3;
  return format("{:016x}", hash);
}

std::string plain_utf8(std::string_view bytes) {
  const bool is_utf16 = bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff");
  const std::string text =
      is_utf16 ? from_utf16(bytes.substr(2), bytes[0] == '\xfe')
               : std::string(bytes.substr(bytes.starts_with("\xef\xbb\xbf") ? 3 : 0));
  return replace_all(replace_all(text, "\r\n", "\n"), "\r", "\n");
}

std::string users_text(std::string_view bytes, const std::string& file) {
  return at_place(file, [&] {
    std::string text = plain_utf8(bytes);
    if (!contains(text, '\0')) return text;
    throw usage_error("the text holds zero bytes, as UTF-16 without a byte order mark does",
                      "save the file as UTF-8");
  });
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
