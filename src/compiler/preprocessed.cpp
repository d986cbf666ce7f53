#include "gpubuild/compiler/preprocessed.hpp"

#include "gpubuild/base/format.hpp"
#include "gpubuild/base/hash.hpp"

namespace gpubuild::compiler {
namespace {

constexpr size_t k_none = std::string_view::npos;

// Searching for one rare letter of a word is many times faster than searching for the word.
bool has_word(std::string_view text, std::string_view word) {
  const size_t capital = word.find_first_of("FLU");
  const size_t rare = capital != k_none ? capital : word.find_first_of("bfp");
  for (size_t at = rare; (at = text.find(word[rare], at)) != k_none; ++at) {
    if (text.substr(at - rare).starts_with(word)) return true;
  }
  return false;
}

bool has_any_word(std::string_view text, std::initializer_list<std::string_view> words) {
  return find_where(words, [&](std::string_view word) { return has_word(text, word); });
}

// clang names a lambda or an unnamed struct by its place, in any function's name that has the type.
bool asks_for_location(std::string_view text, Driver compiler) {
  if (has_any_word(text, {"__builtin_FILE", "__builtin_LINE", "__builtin_COLUMN",
                          "__builtin_source_location"}))
    return true;
  return compiler == Driver::clang &&
         (has_any_word(text, {"__PRETTY_FUNCTION__", "FUNCSIG", "__builtin_dump_struct"}) ||
          (has_word(text, "operator") &&
           has_any_word(text, {"__func__", "__FUNCTION__", "__builtin_FUNCTION"})));
}

// Whether the text ends in a name, as "build" in "build.include" does. An escape such as \n is
// none.
bool ends_in_name(std::string_view text) {
  constexpr ptrdiff_t k_longest_escape = 3;
  const auto start = std::find_if_not(text.rbegin(), text.rend(), is_name_character);
  const ptrdiff_t length = start - text.rbegin();
  return length > k_longest_escape || (length > 0 && (start == text.rend() || *start != '\\'));
}

// The text with adjacent string literals joined, as the compiler joins them.
std::string with_literals_joined(std::string_view text) {
  std::string joined;
  for (size_t at = 0; at < text.size(); ++at) {
    const size_t next = text[at] == '"' ? text.find_first_not_of(" \t\n", at + 1) : k_none;
    if (next != k_none && text[next] == '"') {
      at = next;
    } else {
      joined += text[at];
      if (text[at] == '\\') joined += text.substr(++at, 1);
    }
  }
  return joined;
}

// The quoted name at the start of a directive's operands. Empty if there is none, or if it has an
// escape or what an assembler's macro or an asm statement would replace.
std::string quoted_file_name(std::string_view operands) {
  constexpr size_t k_longest_operand = 4096;
  const std::string joined = with_literals_joined(operands.substr(0, k_longest_operand));
  std::string_view rest = joined;
  while (rest.starts_with(' ') || rest.starts_with('\t') || rest.starts_with("\\t"))
    rest.remove_prefix(rest[0] == '\\' ? 2 : 1);
  const std::string_view quote = rest.starts_with('\\') ? "\\\"" : "\"";
  if (!rest.starts_with(quote)) return {};
  rest.remove_prefix(quote.size());
  const size_t end = rest.find_first_of("\"\\\n%${&");
  return std::string(end != k_none && rest.substr(end).starts_with(quote) ? rest.substr(0, end)
                                                                          : "");
}

// Whether the text starts like a value of __TIME__, __DATE__ or __TIMESTAMP__. In a shape, 0 is a
// digit or a space, and A is a letter.
bool starts_with_time(std::string_view text) {
  const auto fits = [](char shape, char c) {
    return shape == '0' ? is_digit(c) || c == ' ' : shape == 'A' ? is_letter(c) : c == shape;
  };
  constexpr std::string_view k_shapes[] = {"00:00:00", "AAA 00 0000", "AAA AAA 00 00:00:00"};
  return find_where(k_shapes, [&](std::string_view shape) {
    return text.size() >= shape.size() &&
           std::equal(shape.begin(), shape.end(), text.begin(), fits);
  });
}

// The end of the raw string that this quote opens; the quote itself if it opens none.
size_t end_of_raw_string(std::string_view text, size_t quote) {
  constexpr size_t k_longest_delimiter = 16;
  const std::string_view start = text.substr(quote + 1, k_longest_delimiter + 1);
  const size_t open = start.find_first_of("()\"\\ \n");
  if (quote == 0 || text[quote - 1] != 'R' || open == k_none || start[open] != '(') return quote;
  return std::min(text.find(format("){}\"", start.substr(0, open)), quote), text.size() - 1);
}

// Takes the code up to the next line that starts with '#' outside a raw string.
std::string_view take_code(std::string_view& text, Preprocessed& result) {
  const auto next_directive = [&](size_t from) {
    return std::min(text.find("\n#", from), text.size() - 1) + 1;
  };
  size_t end = next_directive(0);
  for (size_t at = 0; (at = text.substr(0, end).find('"', at)) != k_none; ++at) {
    result.names_time = result.names_time || starts_with_time(text.substr(at + 1));
    at = end_of_raw_string(text, at);
    if (at >= end) end = next_directive(at);
  }
  const std::string_view code = text.substr(0, end);
  text.remove_prefix(end);
  return code;
}

void note_pragma(std::string_view pragma, Driver compiler, Preprocessed& result) {
  if (pragma.starts_with("GCC diagnostic") || pragma.starts_with("clang diagnostic")) {
    const std::string_view level = trim(split_once(pragma, "diagnostic").second);
    const bool is_fatal = level.starts_with("error") || level.starts_with("fatal");
    const auto names = [&](const char* warning) { return has_text(level, warning); };
    result.has_fatal_warnings = result.has_fatal_warnings || is_fatal;
    if ((is_fatal || level.starts_with("warning")) &&
        (names("fallthrough") || names("-Wextra\"") || names("-Wdocumentation") ||
         names("-Weverything")))
      result.reads_comments = true;
    return;
  }
  if (pragma.starts_with("GCC target") || pragma.starts_with("GCC optimize"))
    result.changes_macros = result.changes_macros || compiler != Driver::clang;
  if (pragma.starts_with("omp") && (has_text(pragma, "target") || has_text(pragma, "error")))
    result.asks_for_location = true;
  for (auto at = pragma.begin();
       (at = std::find_if(at, pragma.end(), is_name_character)) != pragma.end();) {
    const auto end = std::find_if_not(at, pragma.end(), is_name_character);
    result.words_in_pragmas.emplace(std::exchange(at, end), end);
  }
}

// Takes a line marker off the text, if it starts with one.
std::string_view take_marker(std::string_view& text) {
  if (text.size() < 3 || !text.starts_with("# ") || !is_digit(text[2])) return {};
  const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
  text.remove_prefix(line.size());
  return line;
}

// The end of the line that `at` is in, and of those that backslashes join to it.
size_t end_of_logical_line(std::string_view text, size_t at) {
  while ((at = text.find('\n', at)) != k_none &&
         (text.substr(0, at).ends_with('\\') || text.substr(0, at).ends_with("\\\r")))
    ++at;
  return std::min(at, text.size());
}

// The end of the literal that starts at `quote`. One that its line does not close, as with the
// apostrophe in 1'000, takes the rest of that line.
size_t end_of_literal(std::string_view text, size_t quote) {
  if (const size_t raw = text[quote] == '"' ? end_of_raw_string(text, quote) : quote; raw != quote)
    return std::min(text.find('"', raw), text.size() - 1) + 1;
  size_t at = quote + 1;
  while (at < text.size() && text[at] != text[quote] && text[at] != '\n')
    at += text[at] == '\\' ? size_t{2} : size_t{1};
  return std::min(at + (text.substr(std::min(at, text.size())).starts_with(text[quote]) ? 1 : 0),
                  text.size());
}

// Finds the next .incbin or .include from `at` on, and moves `at` to its operands. Returns its
// name, or an empty one if there is none.
std::string next_embedding_directive(std::string_view text, size_t& at) {
  while ((at = text.find('.', at)) != k_none) {
    const std::string_view rest = text.substr(++at);
    if (!rest.starts_with('i') && !rest.starts_with('I')) continue;
    std::string word = lower(std::string_view(
        rest.begin(), std::find_if_not(rest.begin(), rest.end(), is_name_character)));
    if ((word != "incbin" && word != "include") || ends_in_name(text.substr(0, at - 1))) continue;
    at += word.size();
    return word;
  }
  return {};
}

bool has_keyword(std::string_view text, std::string_view keyword) {
  for (size_t at = 0; (at = text.find(keyword, at)) != k_none; ++at) {
    const size_t end = at + keyword.size();
    if ((at == 0 || !is_name_character(text[at - 1])) &&
        (end == text.size() || !is_name_character(text[end])))
      return true;
  }
  return false;
}

}  // namespace

bool may_embed_files(std::string_view text) {
  size_t at = 0;
  return !next_embedding_directive(text, at).empty();
}

std::vector<EmbeddedFile> embedded_files_in(std::string_view text) {
  std::vector<EmbeddedFile> files;
  size_t at = 0;
  for (std::string word; !(word = next_embedding_directive(text, at)).empty();) {
    const std::string_view operands = text.substr(at);
    // Unlike incbin, include is a common name for a member. A backslash starts a macro's parameter.
    const size_t next = operands.find_first_not_of(" \t");
    if (word == "incbin" || (next != k_none && (operands[next] == '"' || operands[next] == '\\')))
      files.push_back({quoted_file_name(operands), word == "include"});
  }
  return files;
}

void Preprocessed::add(const Preprocessed& more) {
  digest += more.digest;
  names_root = names_root || more.names_root;
  marks_root = marks_root || more.marks_root;
  names_time = names_time || more.names_time;
  asks_for_location = asks_for_location || more.asks_for_location;
  append(embedded_files, more.embedded_files);
  changes_macros = changes_macros || more.changes_macros;
  has_fatal_warnings = has_fatal_warnings || more.has_fatal_warnings;
  reads_comments = reads_comments || more.reads_comments;
  words_in_pragmas.insert(more.words_in_pragmas.begin(), more.words_in_pragmas.end());
}

Preprocessed read_preprocessed(std::string_view text, const Roots& roots, Driver compiler) {
  Preprocessed result{.asks_for_location = asks_for_location(text, compiler),
                      .embedded_files = embedded_files_in(text)};
  // In C++17 clang makes an error of `register`, unless it comes from a system header's macro. Its
  // text does not show that, as gcc's does.
  result.has_fatal_warnings = compiler == Driver::clang && has_keyword(text, "register");
  Hasher hasher;
  while (!text.empty()) {
    if (const std::string_view marker = take_marker(text); !marker.empty()) {
      const std::string marked = roots.marked(marker);
      result.marks_root = result.marks_root || marked != marker;
      hasher.add(marked);
      continue;
    }
    if (text.starts_with("#pragma "))
      note_pragma(trim(split_once(text.substr(8), "\n").first), compiler, result);
    const std::string_view code = take_code(text, result);
    result.names_root = result.names_root || roots.may_be_in(code);
    hasher.add(code);
  }
  result.digest = hasher.digest();
  return result;
}

std::string with_markers_renamed(std::string_view text,
                                 const std::function<std::string(std::string_view)>& rename) {
  std::string renamed;
  renamed.reserve(text.size());
  for (Preprocessed ignored; !text.empty();) {
    const std::string_view marker = take_marker(text);
    const size_t first = marker.find('"') + 1;
    const size_t last = marker.rfind('"');
    if (marker.empty()) {
      renamed += take_code(text, ignored);
    } else if (first == 0 || last < first) {
      renamed += marker;
    } else {
      renamed.append(marker.substr(0, first))
          .append(rename(marker.substr(first, last - first)))
          .append(marker.substr(last));
    }
  }
  return renamed;
}

// Each piece of code is written after its line and column. A directive is left out up to the end of
// its line, since the preprocessed text shows all that it does.
std::string layout_of(std::string_view source) {
  std::string layout;
  size_t line = 1;
  size_t line_start = 0;
  bool is_first_in_line = true;
  for (size_t at = 0, end = 0; at < source.size(); at = end) {
    const std::string_view rest = source.substr(at);
    const bool is_directive = is_first_in_line && rest[0] == '#' &&
                              !trim(rest.substr(1, 16), " \t").starts_with("pragma");
    if (rest.starts_with("/*")) {
      end = std::min(source.find("*/", at + 2), source.size() - 2) + 2;
    } else if (rest.starts_with("//") || is_directive) {
      end = end_of_logical_line(source, at);
    } else if (is_space(rest[0])) {
      end = at + 1;
    } else {
      end = rest[0] == '"' || rest[0] == '\''
                ? end_of_literal(source, at)
                : std::min(source.find_first_of("/\"'\n", at + 1), source.size());
      const std::string_view code = trim(source.substr(at, end - at));
      // A tab is wider than a space to -Wmisleading-indentation.
      const std::string_view indentation = source.substr(line_start, at - line_start);
      if (is_first_in_line && has_text(indentation, "\t")) layout += indentation;
      layout += format("{}:{}:{}\n", line, at - line_start, code);
      is_first_in_line = false;
    }
    for (size_t next = at; (next = source.substr(0, end).find('\n', next)) != k_none; ++line) {
      line_start = ++next;
      is_first_in_line = is_first_in_line || rest[0] == '\n';
    }
  }
  return layout;
}

std::optional<SearchReport> read_search_report(std::string_view text) {
  const size_t end = text.find("End of search list.");
  if (end == k_none) return std::nullopt;
  SearchReport report;
  bool is_listing = false;
  for (const std::string_view line : lines(text.substr(0, end))) {
    if (line.starts_with("ignoring ") && line.ends_with('"')) {
      report.folders.emplace_back(trim(split_once(line, "\"").second, "\""));
    } else if (line.ends_with("search starts here:")) {
      is_listing = true;
    } else if (is_listing && line.starts_with(' ')) {
      report.folders.emplace_back(line.substr(1));
    } else if (!line.starts_with("clang -cc1 version") && !line.starts_with("  as it is a ")) {
      report.messages += format("{}\n", line);
    }
  }
  report.messages += split_once(text.substr(end), "\n").second;
  return report;
}

}  // namespace gpubuild::compiler
