#include "gpubuild/base/unescaped.hpp"

#include <charconv>

namespace gpubuild {
namespace {

// Quotes and what escapes them; spaces, which a URL writes as '+'; and the ';' of CMake's lists.
constexpr std::string_view k_added_by_escaping = "\\'\"`$^ +;";

struct CharacterReference {
  size_t length = 0;
  std::string bytes;
};

std::optional<uint32_t> number_in(std::string_view digits, int base) {
  uint32_t number = 0;
  const char* const last = digits.data() + digits.size();
  const auto [end, error] = std::from_chars(digits.data(), last, number, base);
  return error == std::errc() && end == last ? std::optional(number) : std::nullopt;
}

std::string utf8_of(uint32_t code) {
  if (code < 0x80) return {static_cast<char>(code)};
  const unsigned following = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  std::string bytes{static_cast<char>(0xff80U >> following | code >> 6 * following)};
  for (unsigned left = following; left-- > 0;)
    bytes += static_cast<char>(0x80U | (code >> 6 * left & 0x3fU));
  return bytes;
}

std::optional<CharacterReference> xml_reference_ending(std::string_view text) {
  constexpr size_t k_longest = 10;
  constexpr std::pair<std::string_view, char> k_names[] = {
      {"&amp;", '&'}, {"&lt;", '<'}, {"&gt;", '>'}, {"&quot;", '"'}, {"&apos;", '\''}};
  for (const auto& [name, character] : k_names) {
    if (text.ends_with(name)) return {{name.size(), {character}}};
  }
  text.remove_prefix(text.size() - std::min(text.size(), k_longest));
  const size_t start = text.rfind("&#");
  if (start == std::string_view::npos) return std::nullopt;
  const std::string_view digits = text.substr(start + 2, text.size() - start - 3);
  const auto code =
      digits.starts_with('x') ? number_in(digits.substr(1), 16) : number_in(digits, 10);
  if (!code) return std::nullopt;
  return {{text.size() - start, utf8_of(*code)}};
}

std::optional<CharacterReference> reference_ending(std::string_view text) {
  struct Form {
    std::string_view lead;
    size_t digits;
    int base;
  };
  constexpr Form k_forms[] = {{"%", 2, 16}, {"\\x", 2, 16}, {"\\u", 4, 16}, {"\\", 3, 8}};
  if (text.ends_with(';')) return xml_reference_ending(text);
  for (const auto& [lead, digits, base] : k_forms) {
    const size_t length = lead.size() + digits;
    if (text.size() < length || !text.substr(text.size() - length).starts_with(lead)) continue;
    if (const auto code = number_in(text.substr(text.size() - digits), base))
      return {{length, lead == "\\u" ? utf8_of(*code) : std::string{static_cast<char>(*code)}}};
  }
  return std::nullopt;
}

}  // namespace

Unescaped unescaped(std::string_view text) {
  // What a reference stands for may begin or end another, as in &amp;lt; and %2522.
  Unescaped decoded;
  for (size_t at = 0; at < text.size(); ++at) {
    decoded.text += text[at];
    decoded.origins.push_back({at, at + 1});
    while (const auto reference = reference_ending(decoded.text)) {
      const size_t kept = decoded.text.size() - reference->length;
      const TextRange origin{decoded.origins[kept].begin, at + 1};
      decoded.text.replace(kept, reference->length, reference->bytes);
      decoded.origins.resize(kept);
      decoded.origins.resize(decoded.text.size(), origin);
    }
  }
  Unescaped result;
  for (size_t at = 0; at < decoded.text.size(); ++at) {
    const char c = decoded.text[at];
    if (contains(k_added_by_escaping, c)) continue;
    result.text += c == '\t' ? 't' : c;  // as \t leaves it
    result.origins.push_back(decoded.origins[at]);
  }
  return result;
}

}  // namespace gpubuild
