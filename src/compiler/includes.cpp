#include "gpubuild/compiler/includes.hpp"

#include <deque>
#include <unordered_set>

#include "gpubuild/base/format.hpp"
#include "gpubuild/compiler/preprocessed.hpp"

namespace gpubuild::compiler {
namespace {

constexpr size_t k_nowhere = std::string_view::npos;
constexpr std::string_view k_blanks = " \t\\\r\n";

std::string_view after_blanks(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(k_blanks), text.size()));
}

// Removes the identifier at the start, if there is one.
std::string_view take_identifier(std::string_view& text) {
  text = after_blanks(text);
  const std::string_view name(text.begin(),
                              std::find_if_not(text.begin(), text.end(), is_name_character));
  text.remove_prefix(name.size());
  return name;
}

bool is_include(std::string_view keyword) {
  return keyword == "include" || keyword == "include_next" || keyword == "import" ||
         keyword == "embed";
}

// A directive goes on after a backslash, and to the end of a comment.
size_t end_of_directive(std::string_view text, size_t at) {
  while ((at = text.find_first_of("\n/", at)) != k_nowhere) {
    if (text[at] == '\n' && !text.substr(0, at).ends_with('\\') &&
        !text.substr(0, at).ends_with("\\\r"))
      return at;
    at =
        text.substr(at).starts_with("/*") ? std::min(text.find("*/", at + 2), text.size()) : at + 1;
  }
  return text.size();
}

std::string without_comments(std::string_view text) {
  std::string plain;
  while (!text.empty() && !text.starts_with("//")) {
    const bool is_comment = text.starts_with("/*");
    plain += is_comment ? ' ' : text[0];
    text = is_comment ? split_once(text.substr(2), "*/").second : text.substr(1);
  }
  return plain;
}

struct HeaderName {
  std::string name;
  bool is_quoted = false;
};

std::optional<HeaderName> literal_at(std::string_view text) {
  text = after_blanks(text);
  if (!text.starts_with('"') && !text.starts_with('<')) return std::nullopt;
  const size_t end = text.find(text[0] == '"' ? '"' : '>', 1);
  if (end == k_nowhere) return std::nullopt;
  return HeaderName{std::string(text.substr(1, end - 1)), text[0] == '"'};
}

bool is_absolute(std::string_view name) {
  return name.starts_with('/') || has_drive_letter(name);
}

std::string folder_of(std::string_view file) {
  const size_t slash = file.find_last_of("/\\");
  return slash == k_nowhere ? "." : std::string(file.substr(0, std::max<size_t>(slash, 1)));
}

class SearchFinder {
public:
  SearchFinder(const std::vector<SourceFile>& files, const Words& folders)
      : m_files(files), m_folders(folders.begin(), folders.end()) {}

  HeaderSearch find() {
    for (const SourceFile& file : m_files) add_includes(file);
    // A header that a macro names is known only by the path at which it was found.
    for (const SourceFile& file : m_files) {
      for (size_t at = 0; (at = file.name.find('/', at + 1)) != k_nowhere;) {
        if (m_folders.contains(file.name.substr(0, at)))
          m_everywhere.insert(file.name.substr(at + 1));
      }
      if (!is_absolute(file.name) && m_folders.contains(".")) m_everywhere.insert(file.name);
    }
    // m_operators grows by each macro that stands for __has_include or one of its relatives.
    for (size_t index = 0; index < m_operators.size() && m_search.is_complete; ++index) {
      const std::string name = m_operators[index];
      for (const SourceFile& file : m_files) {
        for (const std::string_view directive : file.directives) {
          if (has_text(directive, name))
            add_queried_headers(without_comments(directive), name, file);
        }
      }
    }
    for (const std::string& folder : m_folders) m_search.names.try_emplace(folder);
    m_search.everywhere = std::move(m_everywhere);
    m_search.search_folders = std::move(m_folders);
    return std::move(m_search);
  }

private:
  void add(const HeaderName& header, const SourceFile& from) {
    if (is_absolute(header.name)) {
      m_search.names[folder_of(header.name)].insert(
          header.name.substr(header.name.find_last_of("/\\") + 1));
      return;
    }
    m_everywhere.insert(header.name);
    if (header.is_quoted) m_search.names[folder_of(from.name)].insert(header.name);
  }

  // gcc takes a precompiled header in place of one that the options or the source include.
  void add_includes(const SourceFile& file) {
    for (std::string_view directive : file.directives) {
      if (!is_include(take_identifier(directive))) continue;
      const auto header = literal_at(directive);
      if (!header) {
        m_folders.insert(folder_of(file.name));
        continue;
      }
      add(*header, file);
      if (&file - m_files.data() < 2) add({header->name + ".gch", header->is_quoted}, file);
    }
  }

  // Adds the headers that the operator `name` asks for in a directive. Only literal names are
  // understood, and macros that pass their first argument on.
  void add_queried_headers(std::string_view text, const std::string& name, const SourceFile& file) {
    const bool is_definition = take_identifier(text) == "define";
    const std::string macro(is_definition ? take_identifier(text) : "");
    Words parameters;
    if (is_definition && text.starts_with('(')) {
      parameters = split(replace_all(split_once(text, ")").first, "...", "__VA_ARGS__"), "(,");
      text = split_once(text, ")").second;
    }
    if (is_definition && trim(text, k_blanks) == name) return add_operator(macro);
    for (std::string_view last, word; !text.empty(); last = word.empty() ? last : word) {
      word = take_identifier(text);
      if (word.empty() && !text.empty()) text.remove_prefix(1);
      if (word != name || last == "defined") continue;
      const bool is_call = after_blanks(text).starts_with('(');
      std::string_view argument = is_call ? after_blanks(text).substr(1) : "";
      if (const auto header = literal_at(argument); header && parameters.empty()) {
        add(*header, file);
        // A quoted name in a macro is looked for beside whichever file uses the macro.
        for (size_t at = 0; is_definition && header->is_quoted && at < m_files.size(); ++at)
          add(*header, m_files[at]);
      } else if (!parameters.empty() && take_identifier(argument) == parameters[0] &&
                 after_blanks(argument).starts_with(')')) {
        add_operator(macro);
      } else {
        m_search.is_complete = false;
      }
    }
  }

  void add_operator(const std::string& macro) {
    constexpr size_t k_most_operators = 64;
    append_new(m_operators, macro);
    if (m_operators.size() > k_most_operators) m_search.is_complete = false;
  }

  const std::vector<SourceFile>& m_files;
  std::set<std::string> m_folders;
  std::set<std::string> m_everywhere;
  Words m_operators{"__has_include", "__has_include_next", "__has_include__",
                    "__has_include_next__", "__has_embed"};
  HeaderSearch m_search;
};

// The directives whose keyword is wanted, without their '#'.
std::vector<std::string_view> directives_where(std::string_view text,
                                               bool (*is_wanted)(std::string_view)) {
  std::vector<std::string_view> directives;
  size_t end = 0;
  for (size_t at = 0; (at = text.find('#', at)) != k_nowhere;) {
    const size_t last = at == 0 ? k_nowhere : text.find_last_not_of(" \t\f\v", at - 1);
    const std::string_view before = text.substr(0, last + 1);
    ++at;
    if (!before.empty() && !before.ends_with('\n') && !before.ends_with('\r') &&
        !before.ends_with("*/") && before != "\xef\xbb\xbf")
      continue;
    // A "/*" may have been in a string, so the lines that it seemed to cover are read as well.
    const size_t own_end =
        at < end ? std::min(text.find('\n', at), end) : end = end_of_directive(text, at);
    std::string_view directive = text.substr(at, own_end - at);
    while (after_blanks(directive).starts_with("/*"))
      directive = split_once(directive, "*/").second;
    std::string_view rest = directive;
    if (is_wanted(take_identifier(rest))) directives.push_back(directive);
  }
  return directives;
}

// The identifiers and numbers that the preprocessor may come across.
class Vocabulary {
public:
  void add(std::string words) {
    const std::string& text = m_texts.emplace_back(std::move(words));
    for (auto at = text.begin();
         (at = std::find_if(at, text.end(), is_name_character)) != text.end();) {
      const auto end = std::find_if_not(at, text.end(), is_name_character);
      m_words.insert(std::string_view(std::exchange(at, end), end));
    }
  }

  // Whether the name is one of the words, or ## could paste it together from them. __LINE__ and
  // __COUNTER__ may give any digit.
  bool can_form(std::string_view name) const {
    std::set<size_t> starts{0};
    for (const size_t start : starts) {
      for (size_t end = start + 1; end <= name.size(); ++end) {
        if ((end == start + 1 && is_digit(name[start])) ||
            m_words.contains(name.substr(start, end - start)))
          starts.insert(end);
      }
    }
    return starts.contains(name.size());
  }

private:
  std::deque<std::string> m_texts;
  std::unordered_set<std::string_view> m_words;
};

// In a string, "//" starts no comment.
std::string plain_directive(std::string_view directive) {
  return has_text(directive, "\"") ? std::string(directive) : without_comments(directive);
}

}  // namespace

std::vector<std::string_view> directives_in(std::string_view text) {
  return directives_where(text, [](std::string_view keyword) {
    return is_include(keyword) || keyword == "define" || keyword == "if" || keyword == "elif";
  });
}

std::string directives_in_use(const std::vector<std::string_view>& texts,
                              const std::vector<std::string_view>& others) {
  const auto is_about_macros = [](std::string_view keyword) {
    return keyword == "define" || keyword == "undef" || keyword.starts_with("if") ||
           keyword.starts_with("el");
  };
  Vocabulary vocabulary;
  for (const std::string_view text : others) {
    vocabulary.add(layout_of(text));
    for (const std::string_view directive : directives_where(text, is_about_macros))
      vocabulary.add(plain_directive(directive));
  }
  std::vector<std::string_view> pending;
  for (const std::string_view text : texts) {
    vocabulary.add(layout_of(text));
    append(pending, directives_where(text, is_about_macros));
  }
  std::string used;
  for (size_t count = 0; std::exchange(count, pending.size()) != pending.size();) {
    std::vector<std::string_view> unused;
    for (const std::string_view directive : pending) {
      std::string_view rest = directive;
      if (take_identifier(rest) == "define" && !vocabulary.can_form(take_identifier(rest))) {
        unused.push_back(directive);
        continue;
      }
      const std::string plain = plain_directive(directive);
      vocabulary.add(plain);
      used += format("{}\n", trim(plain));
    }
    pending = std::move(unused);
  }
  return used;
}

std::string directives_of_options(const Jobs& jobs) {
  std::string text;
  for (const Words& job : jobs) {
    for (size_t at = 1; at < job.size(); ++at) {
      if (job[at - 1] == "-include" || job[at - 1] == "-imacros") {
        text += format("#include \"{}\"\n", job[at]);
      } else if (job[at - 1] == "-D" || (job[at].starts_with("-D") && job[at] != "-D")) {
        const auto [name, value] =
            split_once(std::string_view(job[at]).substr(job[at - 1] == "-D" ? 0 : 2), "=");
        text += format("#define {} {}\n", name, value);
      }
    }
  }
  return text;
}

std::vector<std::string_view> HeaderSearch::names_in(const std::string& folder) const {
  std::vector<std::string_view> all(names.at(folder).begin(), names.at(folder).end());
  if (search_folders.contains(folder)) all.insert(all.end(), everywhere.begin(), everywhere.end());
  return all;
}

HeaderSearch header_search(const std::vector<SourceFile>& files, const Words& folders) {
  Words plain;
  for (const std::string& folder : folders)
    plain.push_back(folder.substr(0, std::max<size_t>(1, folder.find_last_not_of('/') + 1)));
  return SearchFinder(files, plain).find();
}

bool defines_any(const SourceFile& file, const std::set<std::string>& macros) {
  return !macros.empty() && find_where(file.directives, [&](std::string_view directive) {
    return take_identifier(directive) == "define" &&
           macros.contains(std::string(take_identifier(directive)));
  });
}

}  // namespace gpubuild::compiler
