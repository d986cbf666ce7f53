#include "gpubuild/base/shell_words.hpp"

#include "gpubuild/base/error.hpp"

namespace gpubuild {
namespace {

// The two readers append the start of `rest` to `word`, and return how many characters they took.
// `quote` is the quote that is open, or NUL.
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

constexpr std::string_view k_special_to_programs = " \t\r\n\v\"";
constexpr std::string_view k_special_to_cmd = "\"%!^&|<>()";

bool has_any(std::string_view word, std::string_view characters) {
  return word.find_first_of(characters) != std::string_view::npos;
}

// Backslashes are plain, except before a quote, where they count in pairs.
std::string quoted(std::string_view word, std::string_view inner_quote) {
  std::string text = "\"";
  size_t backslashes = 0;
  for (const char c : word) {
    if (c == '"') {
      text.append(backslashes, '\\').append(inner_quote);
    } else {
      text += c;
    }
    backslashes = c == '\\' ? backslashes + 1 : 0;
  }
  return text.append(backslashes, '\\') + '"';
}

std::string for_program(const std::string& word) {
  return word.empty() || has_any(word, k_special_to_programs) ? quoted(word, "\\\"") : word;
}

// cmd.exe takes an escaped quote for the end of the quotes, and expands %NAME% inside them.
std::string for_cmd(const std::string& word) {
  if (!has_any(word, "\"%"))
    return has_any(word, k_special_to_cmd) ? quoted(word, "") : for_program(word);
  std::string text;
  for (const char c : for_program(word))
    text.append(contains(k_special_to_cmd, c) ? 1 : 0, '^') += c;
  return text;
}

// A doubled quote keeps cmd.exe inside the quotes. A percent sign is followed by an empty piece of
// %cd%, so that it cannot start the name of a variable.
std::string for_batch_file(const std::string& word) {
  if (has_any(word, "\r\n"))
    throw host_error("a batch file cannot be given an argument with a line break");
  if (!word.empty() && !has_any(word, " \t,;=") && !has_any(word, k_special_to_cmd)) return word;
  return replace_all(quoted(word, "\"\""), "%", "%%cd:~,%");
}

template <typename Quote>
std::string join_as(Words words, Quote quote) {
  std::transform(words.begin(), words.end(), words.begin(), quote);
  return join(words, " ");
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
  return join_as(words, shell_quote);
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

std::string windows_join(const Words& words) {
  return join_as(words, for_program);
}

std::string cmd_join(const Words& words) {
  return join_as(words, for_cmd);
}

std::string batch_join(const Words& words) {
  return join_as(words, for_batch_file);
}

}  // namespace gpubuild
