#include "gpubuild/util/shell_words.hpp"

namespace gpubuild {
namespace {

// Both read on from the start of `rest`, and return how many characters they took. `quote` is the
// one that is open, or NUL.
size_t read_posix(std::string_view rest, char& quote, std::string& word) {
  const char c = rest[0];
  if (c == '\\' && rest.size() > 1 &&
      (quote == '\0' || (quote == '"' && contains(std::string_view("\"\\$`"), rest[1])))) {
    word += rest[1];
    return 2;
  }
  if (quote == '\0' ? c == '\'' || c == '"' : c == quote) {
    quote = quote == '\0' ? c : '\0';
  } else {
    word += c;
  }
  return 1;
}

size_t read_windows(std::string_view rest, char& quote, std::string& word) {
  if (const size_t count = std::min(rest.find_first_not_of('\\'), rest.size()); count > 0) {
    const bool before_quote = rest.substr(count).starts_with('"');
    word.append(before_quote ? count / 2 : count, '\\');
    if (!before_quote || count % 2 == 0) return count;
    word += '"';
    return count + 1;
  }
  if (quote != '\0' && rest.starts_with("\"\"")) {
    word += '"';
    return 2;
  }
  if (rest[0] == '"') {
    quote = quote == '\0' ? '"' : '\0';
  } else {
    word += rest[0];
  }
  return 1;
}

}  // namespace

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

std::vector<ShellWord> scan_shell_words(std::string_view text, Quoting quoting) {
  const auto read = quoting == Quoting::posix ? read_posix : read_windows;
  std::vector<ShellWord> words;
  for (size_t at = 0; (at = text.find_first_not_of(k_whitespace, at)) != std::string_view::npos;) {
    ShellWord& word = words.emplace_back();
    word.begin = at;
    char quote = '\0';
    while (at < text.size() && (quote != '\0' || !is_space(text[at])))
      at += read(text.substr(at), quote, word.text);
    word.end = at;
    word.closed = quote == '\0';
  }
  return words;
}

Words shell_split(std::string_view text, Quoting quoting) {
  Words words;
  for (ShellWord& word : scan_shell_words(text, quoting)) words.push_back(std::move(word.text));
  return words;
}

}  // namespace gpubuild
