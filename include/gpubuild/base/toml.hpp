// A TOML document as a plain tree that remembers lines and the order of keys.
#pragma once

#include "gpubuild/base/text.hpp"

namespace gpubuild {

struct TomlNode {
  enum class Kind { table, array, string, integer, boolean, other };

  Kind kind = Kind::table;
  std::string name;   // its key in the parent table
  std::string place;  // "file:line"
  std::string text;   // a string, an integer in decimal, or "true" or "false"
  std::vector<TomlNode> children;

  // The accessors throw a usage error, with the place, when the node is of another kind.
  const std::string& string() const;
  int64_t integer() const;
  bool boolean() const;
  // A string counts as a list of one.
  Words strings() const;
  const std::vector<TomlNode>& table() const;
  const std::vector<TomlNode>& array() const;

  // A table's member, or null.
  const TomlNode* find(std::string_view key) const;
  // Throws a usage error, naming the nearest valid key, if the table has a key that is not listed.
  void allow_only(const Words& keys) const;
};

// `file` is for messages. Throws a usage error.
TomlNode parse_toml(std::string_view bytes, const std::string& file);

}  // namespace gpubuild
