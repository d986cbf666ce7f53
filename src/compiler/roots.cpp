#include "gpubuild/compiler/roots.hpp"

#include "gpubuild/base/format.hpp"

namespace gpubuild::compiler {

Roots::Roots(const std::vector<Path>& folders) {
  const auto may_be_escaped = [](char c) {
    return c < ' ' || c > '~' || c == '"' || c == '\\' || c == '?';
  };
  for (size_t index = 0; index < folders.size(); ++index) {
    const std::string name = folders[index].generic_string();
    if (name.empty()) continue;
    m_roots.push_back({name,
                       format("\1{}\1", index),
                       {name.begin(), std::find_if(name.begin(), name.end(), may_be_escaped)}});
  }
  for (const Root& root : m_roots) {
    const auto lies_in_it = [&](const std::string& name) { return is_within(name, root.name); };
    if (!contains(m_names, root.name))
      m_names.insert(std::find_if(m_names.begin(), m_names.end(), lies_in_it), root.name);
  }
  std::stable_sort(m_roots.begin(), m_roots.end(),
                   [](const Root& a, const Root& b) { return a.name.size() > b.name.size(); });
}

std::string Roots::marked(std::string_view text) const {
  std::string result(text);
  for (const Root& root : m_roots) {
    for (size_t at = 0; (at = result.find(root.name, at)) != std::string::npos; ++at) {
      const size_t end = at + root.name.size();
      const bool is_whole =
          end == result.size() || contains(std::string_view("/=\"'\n"), result[end]);
      if (is_whole) result.replace(at, root.name.size(), root.mark);
    }
  }
  return result;
}

std::string Roots::unmarked(std::string_view text) const {
  std::string result(text);
  if (!contains(text, '\1')) return result;
  for (const Root& root : m_roots) result = replace_all(result, root.mark, root.name);
  return result;
}

bool Roots::may_be_in(std::string_view code) const {
  return find_where(m_roots, [&](const Root& root) { return has_text(code, root.in_literal); });
}

std::string Roots::place() const {
  std::string text;
  for (const Root& root : m_roots) text += root.mark + root.name;
  return text;
}

}  // namespace gpubuild::compiler
