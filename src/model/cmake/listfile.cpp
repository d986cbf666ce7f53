#include "gpubuild/model/cmake/listfile.hpp"

namespace gpubuild::cmake {
namespace {

class Reader {
public:
  explicit Reader(std::string_view text) : m_rest(text), m_counted(text.data()) {}

  std::optional<Call> next_call() {
    while (skip_blanks()) {
      const std::string_view name = take_while(is_name_character);
      if (name.empty()) {
        skip(1);
      } else if (skip_blanks() && m_rest[0] == '(') {
        m_line += static_cast<size_t>(std::count(m_counted, name.data(), '\n'));
        m_counted = name.data();
        return Call{.name = lower(name), .arguments = arguments(), .line = m_line};
      }
    }
    return std::nullopt;
  }

  // The next token with its quotes and escapes; empty at the end of the text.
  std::string_view next_token() {
    if (!skip_blanks()) return {};
    const std::string_view start = m_rest;
    if (m_rest[0] == '(' || m_rest[0] == ')') {
      skip(1);
    } else {
      word();
    }
    return start.substr(0, start.size() - m_rest.size());
  }

private:
  void skip(size_t count) { m_rest.remove_prefix(std::min(count, m_rest.size())); }

  template <typename Predicate>
  std::string_view take_while(Predicate matches) {
    const auto end = std::find_if_not(m_rest.begin(), m_rest.end(), matches);
    const std::string_view taken(m_rest.begin(), end);
    skip(taken.size());
    return taken;
  }

  // Skips spaces and comments; false at the end of the text.
  bool skip_blanks() {
    for (take_while(is_space); m_rest.starts_with('#'); take_while(is_space)) {
      skip(1);
      if (!bracketed()) take_while([](char c) { return c != '\n'; });
    }
    return !m_rest.empty();
  }

  // [==[ text ]==]
  std::optional<std::string> bracketed() {
    const size_t second =
        m_rest.starts_with('[') ? m_rest.find_first_not_of('=', 1) : m_rest.size();
    if (second >= m_rest.size() || m_rest[second] != '[') return std::nullopt;
    const std::string close = "]" + std::string(second - 1, '=') + "]";
    std::string text(split_once(m_rest.substr(second + 1), close).first);
    skip(text.size() + 2 * close.size());
    return text;
  }

  std::string word() {
    if (auto text = bracketed()) return *text;
    std::string text;
    for (bool quoted = false; !m_rest.empty(); skip(1)) {
      const char c = m_rest[0];
      if (!quoted && (is_space(c) || c == '(' || c == ')' || c == '#')) break;
      if (c == '\\' && m_rest.size() > 1) {
        skip(1);
        text += m_rest[0];
      } else if (c == '"') {
        quoted = !quoted;
      } else {
        text += c;
      }
    }
    return text;
  }

  Words arguments() {
    Words words;
    int depth = 0;
    do {
      if (m_rest[0] == '(' || m_rest[0] == ')') {
        depth += m_rest[0] == '(' ? 1 : -1;
        skip(1);
      } else {
        words.push_back(word());
      }
    } while (depth > 0 && skip_blanks());
    return words;
  }

  std::string_view m_rest;
  const char* m_counted;  // the place that m_line is the line of
  size_t m_line = 1;
};

}  // namespace

std::vector<Call> parse_listfile(std::string_view text) {
  const Words opening{"if", "function", "macro"};
  const Words closing{"endif", "endfunction", "endmacro"};
  std::vector<Call> calls;
  int depth = 0;
  Reader reader(text);
  while (auto call = reader.next_call()) {
    if (contains(closing, call->name)) --depth;
    call->conditional = depth > 0;
    if (contains(opening, call->name)) ++depth;
    calls.push_back(std::move(*call));
  }
  return calls;
}

std::string without_comments(std::string_view text) {
  std::string tokens;
  Reader reader(text);
  for (std::string_view token; !(token = reader.next_token()).empty();)
    tokens.append(token) += '\n';
  return tokens;
}

std::string quoted(const std::string& text) {
  std::string argument = "\"";
  for (const char c : text) argument.append(c == '\\' || c == '"' || c == '$' ? "\\" : "") += c;
  return argument + '"';
}

std::vector<Path> with_included_scripts(const Path& script) {
  std::vector<Path> scripts{script};
  for (size_t at = 0; at < scripts.size(); ++at) {
    const Path folder = scripts[at].parent_path();
    for (const Call& call : parse_listfile(read_file(scripts[at]).value_or(""))) {
      if (call.name != "include" || call.arguments.empty()) continue;
      const std::string name =
          replace_all(call.arguments[0], "${CMAKE_CURRENT_LIST_DIR}", folder.generic_string());
      if (is_file(folder / name)) append_new(scripts, absolute_from(folder, name));
    }
  }
  return scripts;
}

bool is_script(const Path& file) {
  // A name such as config.h.cmake is a template's.
  return file.filename() == "CMakeLists.txt" ||
         (file.extension() == ".cmake" && !file.stem().has_extension());
}

bool is_header(const Path& file) {
  static const Words k_extensions = split(".h .hh .hpp .hxx .cuh .inc .inl .ipp .tpp .def");
  return contains(k_extensions, file.extension().string());
}

bool is_source(const Path& file) {
  static const Words k_extensions = split(".c .cc .cpp .cxx .cu .hip .s .S .f .f90 .F .F90");
  return contains(k_extensions, file.extension().string());
}

}  // namespace gpubuild::cmake
