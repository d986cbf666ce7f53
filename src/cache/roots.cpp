#include "gpubuild/cache/roots.hpp"

#include "gpubuild/util/format.hpp"
#include "gpubuild/util/text.hpp"

namespace gpubuild::cache {

Roots::Roots(const Path& source_dir, const Path& build_dir, const Path& stack_dir) {
  if (source_dir.empty() || build_dir.empty()) return;
  m_roots = {{source_dir.generic_string(), "\1source\1"},
             {build_dir.generic_string(), "\1build\1"}};
  if (!stack_dir.empty()) m_roots.push_back({stack_dir.generic_string(), "\1stack\1"});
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
  for (const Root& root : m_roots) result = replace_all(result, root.mark, root.name);
  return result;
}

bool Roots::are_named_in(std::string_view bytes) const {
  return find_where(m_roots, [&](const Root& root) {
    Words numbers;
    for (const char c : root.name) numbers.push_back(std::to_string(static_cast<unsigned char>(c)));
    return has_text(bytes, root.name) || has_text(bytes, join(numbers, ", "));
  });
}

std::string Roots::place() const {
  std::string text = "place";
  for (const Root& root : m_roots) text += format("\n{}{}", root.mark, root.name);
  return text;
}

}  // namespace gpubuild::cache
