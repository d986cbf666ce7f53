#include "gpubuild/util/shell_words.hpp"

namespace gpubuild {

std::string shell_quote(std::string_view word) {
  const auto is_plain = [](char c) {
    return is_name_character(c) || contains(std::string_view("-+=.,/:@%"), c);
  };
  if (!word.empty() && std::all_of(word.begin(), word.end(), is_plain)) return std::string(word);
  return "'" + replace_all(word, "'", R"('\'')") + "'";
}

std::string shell_join(const Words& words) {
  Words quoted;
  for (const std::string& word : words) quoted.push_back(shell_quote(word));
  return join(quoted, " ");
}

std::vector<ShellWord> scan_shell_words(std::string_view text) {
  std::vector<ShellWord> words;
  for (size_t at = 0; (at = text.find_first_not_of(k_whitespace, at)) != std::string_view::npos;) {
    ShellWord& word = words.emplace_back();
    word.begin = at;
    char quote = '\0';
    for (; at < text.size() && (quote != '\0' || !is_space(text[at])); ++at) {
      const char c = text[at];
      const bool escapes =
          c == '\\' && at + 1 < text.size() &&
          (quote == '\0' || (quote == '"' && contains(std::string_view("\"\\$`"), text[at + 1])));
      if (escapes) {
        word.text += text[++at];
      } else if (quote == '\0' && (c == '\'' || c == '"')) {
        quote = c;
      } else if (quote != '\0' && c == quote) {
        quote = '\0';
      } else {
        word.text += c;
      }
    }
    word.end = at;
    word.closed = quote == '\0';
  }
  return words;
}

Words shell_split(std::string_view text) {
  Words words;
  for (ShellWord& word : scan_shell_words(text)) words.push_back(std::move(word.text));
  return words;
}

}  // namespace gpubuild
