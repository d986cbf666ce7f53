// Strings, lists of strings, and text encodings.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace gpubuild {

using Words = std::vector<std::string>;

inline constexpr std::string_view k_whitespace = " \t\r\n";

std::string_view trim(std::string_view text, std::string_view characters = k_whitespace);
std::string lower(std::string_view text);
std::string upper(std::string_view text);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);

// The pieces between any of the separators, trimmed; empty pieces are dropped.
Words split(std::string_view text, std::string_view separators = k_whitespace);
// Every line, without its LF or CRLF.
std::vector<std::string_view> lines(std::string_view text);
// What stands before and after the first separator; the second is empty without one.
std::pair<std::string_view, std::string_view> split_once(std::string_view text,
                                                         std::string_view separator);
std::string join(const Words& words, std::string_view separator);

// The word that follows the first `option`; empty if there is none.
std::string word_after(const Words& words, std::string_view option);

// The whole text as a decimal number, or nothing.
std::optional<int64_t> parse_integer(std::string_view text);

// The text without terminal escape sequences.
std::string strip_escapes(std::string_view text);
// "1 job", "2 jobs".
std::string counted(size_t count, std::string_view noun);
// "a, b, c and 2 more".
std::string first_few(Words items, size_t most);
// A short fingerprint that tells accidental changes apart. Released records and the names of
// history files hold its values, so it cannot change. For contents, see hash.hpp.
std::string digest(std::string_view text);

constexpr bool is_digit(char c) {
  return c >= '0' && c <= '9';
}
constexpr bool is_letter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}
constexpr bool is_name_character(char c) {
  return is_letter(c) || is_digit(c) || c == '_';
}
constexpr bool is_space(char c) {
  return k_whitespace.find(c) != std::string_view::npos;
}

inline bool has_text(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

template <typename Range, typename Item>
bool contains(const Range& range, const Item& item) {
  return std::find(std::begin(range), std::end(range), item) != std::end(range);
}

// The first item that matches, or null.
template <typename Range, typename Predicate>
auto* find_where(Range& range, Predicate matches) {
  const auto found = std::find_if(std::begin(range), std::end(range), matches);
  return found == std::end(range) ? nullptr : &*found;
}

template <typename Range>
auto* find_named(Range& range, std::string_view name) {
  return find_where(range, [&](const auto& item) { return item.name == name; });
}

template <typename Range>
Words names_of(const Range& range) {
  Words names;
  for (const auto& item : range) names.emplace_back(item.name);
  return names;
}

// The name of an enumerator. `names` are in the order of the enumerators.
template <typename Enum>
const std::string& name_in(const Words& names, Enum value) {
  return names[static_cast<size_t>(value)];
}

template <typename Enum>
std::optional<Enum> parse_name(const Words& names, std::string_view name) {
  const auto found = std::find(names.begin(), names.end(), name);
  return found == names.end() ? std::nullopt
                              : std::optional(static_cast<Enum>(found - names.begin()));
}

template <typename Item>
void append(std::vector<Item>& list, const std::vector<Item>& more) {
  list.insert(list.end(), more.begin(), more.end());
}

inline Words with(Words words, const Words& more) {
  append(words, more);
  return words;
}

template <typename Item>
void append_new(std::vector<Item>& list, const typename std::vector<Item>::value_type& item) {
  if (!contains(list, item)) list.push_back(item);
}

// Converts a text file's bytes to UTF-8 with LF line ends and no byte order mark. UTF-16 is
// recognised by its mark.
std::string plain_utf8(std::string_view bytes);
// plain_utf8 for a file that is to be parsed: throws a usage error at `file` if it is not text.
std::string users_text(std::string_view bytes, const std::string& file);

// Escapes text for XML or HTML, and drops invalid UTF-8 and the characters that XML forbids.
std::string xml_escaped(std::string_view text);

}  // namespace gpubuild
