#include "gpubuild/base/toml.hpp"

#include <functional>

#include "gpubuild/base/error.hpp"
#include "gpubuild/base/text.hpp"
#include "toml_plus_plus.hpp"

namespace gpubuild {
namespace {

using Kind = TomlNode::Kind;

constexpr std::string_view k_path_hint = "write a path with forward slashes, or in single quotes";

bool is_ascii(std::string_view text) {
  return std::none_of(text.begin(), text.end(), [](char c) { return (c & 0x80) != 0; });
}

// What probably went wrong on a line that does not parse.
std::string near_miss(std::string_view line, std::string_view complaint) {
  const std::string_view value = trim(split_once(line, "=").second);
  if (has_text(complaint, "utf-8")) return "save the file as UTF-8";
  if (line.starts_with("```")) return "remove the Markdown around the text";
  if (has_text(line, "\xe2\x80")) return "use straight quotes and plain hyphens";
  if (has_text(line, "\xc2\xa0")) return "replace the no-break space with a plain one";
  if (has_text(line, "\\")) return std::string(k_path_hint);
  if (lower(value).starts_with("true") || lower(value).starts_with("false"))
    return "write true and false in lower case";
  const bool is_text = !is_ascii(line) || (!value.empty() && is_letter(value[0]));
  return is_text ? "put text in quotes" : "";
}

// toml++ limits the nesting of brackets, but would overflow the stack on a key with enough dots.
void check_key_lengths(std::string_view text, const std::string& file) {
  constexpr ptrdiff_t k_most_dots = 1000;
  size_t number = 0;
  for (const std::string_view line : lines(text)) {
    ++number;
    if (std::count(line.begin(), line.end(), '.') > k_most_dots) {
      throw usage_error(format("a line may have {} dots at most", k_most_dots),
                        "spread a long list over several lines")
          .at(format("{}:{}", file, number));
    }
  }
}

TomlNode convert(const toml::node& source, std::string_view name, const std::string& file) {
  TomlNode node{.name = std::string(name),
                .place = format("{}:{}", file, source.source().begin.line)};
  if (const auto* table = source.as_table()) {
    std::vector<const toml::key*> keys;
    for (const auto& member : *table) keys.push_back(&member.first);
    std::sort(keys.begin(), keys.end(),
              [](const auto* a, const auto* b) { return a->source().begin < b->source().begin; });
    for (const auto* key : keys) node.children.push_back(convert(table->at(*key), *key, file));
  } else if (const auto* array = source.as_array()) {
    node.kind = Kind::array;
    for (const auto& item : *array) node.children.push_back(convert(item, name, file));
  } else if (const auto* string = source.as_string()) {
    node.kind = Kind::string;
    node.text = string->get();
    // In "C:\temp\bin" both backslashes are valid escapes.
    const auto is_swallowed = [&](const char* escape) { return has_text(node.text, escape); };
    if (is_swallowed("\b") || is_swallowed("\f") ||
        (node.text.size() > 2 && node.text[1] == ':' && node.text[2] >= 0 && node.text[2] < ' ')) {
      throw usage_error(format("a backslash in '{}' has become a control character", name),
                        std::string(k_path_hint))
          .at(node.place);
    }
  } else if (const auto* integer = source.as_integer()) {
    node.kind = Kind::integer;
    node.text = std::to_string(integer->get());
  } else if (const auto* boolean = source.as_boolean()) {
    node.kind = Kind::boolean;
    node.text = boolean->get() ? "true" : "false";
  } else {
    node.kind = Kind::other;
  }
  return node;
}

void expect(const TomlNode& node, Kind kind, std::string_view what) {
  if (node.kind != kind)
    throw usage_error(format("'{}' must be {}", node.name, what)).at(node.place);
}

}  // namespace

const std::string& TomlNode::string() const {
  expect(*this, Kind::string, "a string, in quotes");
  return text;
}

int64_t TomlNode::integer() const {
  expect(*this, Kind::integer, "a whole number, without quotes");
  return parse_integer(text).value_or(0);
}

bool TomlNode::boolean() const {
  expect(*this, Kind::boolean, "true or false, without quotes");
  return text == "true";
}

Words TomlNode::strings() const {
  if (kind != Kind::array) return {string()};
  Words words;
  for (const TomlNode& item : children) words.push_back(item.string());
  return words;
}

const std::vector<TomlNode>& TomlNode::table() const {
  expect(*this, Kind::table, "a table");
  return children;
}

const std::vector<TomlNode>& TomlNode::array() const {
  expect(*this, Kind::array, format("a list; each entry starts with [[{}]]", name));
  return children;
}

const TomlNode* TomlNode::find(std::string_view key) const {
  return find_named(table(), key);
}

void TomlNode::allow_only(const Words& keys) const {
  for (const TomlNode& member : table()) {
    if (!contains(keys, member.name)) {
      throw usage_error(format("unknown key '{}'", member.name), did_you_mean(member.name, keys))
          .at(member.place);
    }
  }
}

TomlNode parse_toml(std::string_view bytes, const std::string& file) {
  const std::string text = at_place(file, [&] { return plain_utf8(bytes); });
  check_key_lengths(text, file);
  try {
    return convert(toml::parse(text), "", file);
  } catch (const toml::parse_error& error) {
    const std::vector<std::string_view> all = lines(text);
    size_t number = error.source().begin.line;
    if (has_text(error.description(), "utf-8")) {
      // toml++ decodes ahead of where it is reading.
      const auto* line = find_where(all, std::not_fn(is_ascii));
      if (line != nullptr) number = std::max(number, static_cast<size_t>(line - all.data()) + 1);
    }
    throw usage_error(
        std::string(error.description()),
        near_miss(number - 1 < all.size() ? all[number - 1] : "", error.description()))
        .at(format("{}:{}", file, number));
  }
}

}  // namespace gpubuild
