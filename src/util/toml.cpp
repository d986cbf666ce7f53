#include "gpubuild/util/toml.hpp"

#define TOML_HEADER_ONLY 1
#define TOML_ENABLE_FORMATTERS 0
#include <toml++/toml.h>

#include "gpubuild/util/error.hpp"

namespace gpubuild {
namespace {

using Kind = TomlNode::Kind;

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

TomlNode parse_toml(std::string_view text, const std::string& file) {
  try {
    return convert(toml::parse(text), "", file);
  } catch (const toml::parse_error& error) {
    throw usage_error(std::string(error.description()))
        .at(format("{}:{}", file, error.source().begin.line));
  }
}

}  // namespace gpubuild
