#include "gpubuild/util/windows_words.hpp"

#include "gpubuild/util/error.hpp"

namespace gpubuild {
namespace {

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

std::string join_as(Words words, std::string (*spell)(const std::string&)) {
  std::transform(words.begin(), words.end(), words.begin(), spell);
  return join(words, " ");
}

}  // namespace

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
