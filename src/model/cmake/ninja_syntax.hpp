// The build statements of build.ninja, in the forms that CMake writes.
#pragma once

#include "gpubuild/base/text.hpp"

namespace gpubuild::cmake {

inline bool is_compile_rule(std::string_view rule) {
  return has_text(rule, "_COMPILER__");
}

// A library's versioned symbolic links count as part of its link.
inline bool is_link_rule(std::string_view rule) {
  return has_text(rule, "_LINKER__") || rule.starts_with("CMAKE_SYMLINK_");
}

// The position of the first `wanted` that no '$' escapes, or the text's end.
inline size_t find_unescaped(std::string_view text, char wanted) {
  size_t at = 0;
  while (at < text.size() && text[at] != wanted) at += text[at] == '$' ? size_t{2} : size_t{1};
  return std::min(at, text.size());
}

// The paths of a list, with their escapes, and the "|" and "||" between them.
inline std::vector<std::string_view> ninja_tokens(std::string_view list) {
  std::vector<std::string_view> tokens;
  while (!list.empty()) {
    const std::string_view token = list.substr(0, find_unescaped(list, ' '));
    if (!token.empty()) tokens.push_back(token);
    list.remove_prefix(std::min(token.size() + 1, list.size()));
  }
  return tokens;
}

// The line "build OUTPUTS: RULE INPUTS". Each part is a view of that line, with its escapes.
struct BuildLine {
  std::string_view outputs;
  std::string_view rule;
  std::string_view inputs;
};

// Nothing for any other line.
inline std::optional<BuildLine> parse_build_line(std::string_view line) {
  constexpr std::string_view k_keyword = "build ";
  if (!line.starts_with(k_keyword)) return std::nullopt;
  line.remove_prefix(k_keyword.size());
  const size_t colon = find_unescaped(line, ':');
  const auto [rule, inputs] = split_once(line.substr(std::min(colon + 2, line.size())), " ");
  return BuildLine{line.substr(0, colon), rule, inputs};
}

}  // namespace gpubuild::cmake
