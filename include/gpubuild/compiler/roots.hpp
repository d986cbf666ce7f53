// The folders of a checkout. Keys and records name them by marks, so that another checkout can hit.
#pragma once

#include "gpubuild/base/files.hpp"
#include "gpubuild/base/text.hpp"

namespace gpubuild::compiler {

class Roots {
public:
  // A folder's mark is its position in the list. Empty ones are left out.
  explicit Roots(const std::vector<Path>& folders = {});

  std::string marked(std::string_view text) const;
  std::string unmarked(std::string_view text) const;
  // Whether preprocessed code may hold one of them, as it does where __FILE__ was used.
  bool may_be_in(std::string_view code) const;
  // A text that tells this checkout from others.
  std::string place() const;
  // The folders, each after those that it lies in.
  const Words& names() const { return m_names; }

private:
  struct Root {
    std::string name;
    std::string mark;
    std::string in_literal;  // the name, up to the first character that a literal may escape
  };
  std::vector<Root> m_roots;  // the longer first
  Words m_names;
};

}  // namespace gpubuild::compiler
