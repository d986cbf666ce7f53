#include "gpubuild/compiler/roots.hpp"

#include "gpubuild/base/format.hpp"

namespace gpubuild::compiler {

Roots::Roots(const std::vector<Path>& folders) {
  for (size_t index = 0; index < folders.size(); ++index) {
    if (!folders[index].empty())
      m_roots.push_back({folders[index].generic_string(), format("\1{}\1", index)});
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

// Only the start of a root is looked for, up to the first character that a literal may escape.
bool Roots::may_be_in(std::string_view code) const {
  const auto may_be_escaped = [](char c) {
    return c < ' ' || c > '~' || c == '"' || c == '\\' || c == '?';
  };
  return find_where(m_roots, [&](const Root& root) {
    const auto end = std::find_if(root.name.begin(), root.name.end(), may_be_escaped);
    return has_text(code, std::string_view(root.name.begin(), end));
  });
}

std::string Roots::place() const {
  std::string text;
  for (const Root& root : m_roots) text += root.mark + root.name;
  return text;
}

}  // namespace gpubuild::compiler
