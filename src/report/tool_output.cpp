#include "gpubuild/report/tool_output.hpp"

namespace gpubuild::report {
namespace {

constexpr size_t k_most_lines = 12;
constexpr size_t k_longest_line = 600;

// "a.cpp:3:7", "a.cu(3)" or "CMakeLists.txt:3".
void read_position(std::string_view position, Diagnostic& diagnostic) {
  position = trim(position, " :)");
  std::vector<int64_t> numbers;
  for (size_t at = 0;
       numbers.size() < 2 && (at = position.find_last_of(":(,")) != std::string_view::npos;) {
    const auto number = parse_integer(position.substr(at + 1));
    if (!number) break;
    numbers.insert(numbers.begin(), *number);
    position = position.substr(0, at);
  }
  if (numbers.empty()) return;
  diagnostic.file = position;
  diagnostic.line = numbers[0];
  diagnostic.column = numbers.size() > 1 ? numbers[1] : 0;
}

std::optional<Diagnostic> parse_cmake_diagnostic(std::string_view line) {
  const bool is_error = line.starts_with("CMake Error");
  if (!is_error && !line.starts_with("CMake Warning")) return std::nullopt;
  Diagnostic diagnostic{.is_error = is_error,
                        .message = std::string(line),
                        .keyword = line.substr(6, is_error ? 5 : 7)};
  read_position(split_once(split_once(line, " at ").second, " (").first, diagnostic);
  return diagnostic;
}

bool only_reports_failure(std::string_view line) {
  return line.starts_with("ninja: build stopped") ||
         (has_text(line, "make") && has_text(line, "*** ") && !has_text(line, "No rule")) ||
         has_text(line, "Leaving directory");
}

}  // namespace

std::optional<Progress> parse_progress(std::string_view line) {
  const std::string_view counter = split_once(line, "] ").first;
  if (!line.starts_with('[') || counter == line) return std::nullopt;
  const bool in_percent = counter.ends_with('%');
  const auto [left, right] = split_once(trim(counter, "[ %"), "/");
  const auto done = parse_integer(left);
  const auto total = in_percent ? 100 : parse_integer(right);
  if (!done || !total) return std::nullopt;
  return Progress{*done, *total, in_percent};
}

std::optional<Diagnostic> parse_diagnostic(std::string_view line) {
  // Indented lines quote the source, which may say anything.
  if (line.empty() || is_space(line[0])) return std::nullopt;
  if (auto diagnostic = parse_cmake_diagnostic(line)) return diagnostic;

  size_t earliest = std::string_view::npos;
  Diagnostic diagnostic;
  for (const std::string_view marker :
       {": error:", ": error ", ": fatal error", ": catastrophic error", "; error ",
        " error   :", " fatal   :", ": undefined reference", ": multiple definition",
        ": cannot find -l", ": warning:", ": warning "}) {
    if (const size_t at = line.find(marker); at < earliest) {
      earliest = at;
      diagnostic.is_error = !has_text(marker, "warning");
      diagnostic.keyword = trim(line.substr(at, marker.size()), " :;");
    }
  }
  if (line.starts_with("error: "))
    return Diagnostic{true, "", 0, 0, std::string(line.substr(7)), line.substr(0, 5)};
  if (earliest == std::string_view::npos) return std::nullopt;
  read_position(line.substr(0, earliest), diagnostic);
  diagnostic.message = diagnostic.file.empty() ? line : trim(line.substr(earliest), " :");
  return diagnostic;
}

void FirstError::step_started(const plan::Step& /*step*/) {
  *this = FirstError();
}

void FirstError::output(std::string_view line) {
  if (std::exchange(m_skip_line, false) || trim(line).empty()) return;
  const std::string text = strip_escapes(line.substr(0, k_longest_line));
  if (text.starts_with("FAILED: ")) {
    m_skip_line = true;  // the command line
    if (std::exchange(m_saw_failed_command, true)) {
      m_error_is_complete = m_failed_output_is_complete = true;
      return;
    }
    // Ninja prints each command's output in one piece, so what came before has passed.
    m_error.clear();
    m_error_is_complete = false;
  }
  if (parse_progress(text) || only_reports_failure(text)) {
    m_failed_output_is_complete = m_saw_failed_command;
    m_error_is_complete = m_error_is_complete || m_saw_failed_command || !m_error.empty();
    return;
  }

  if (!m_error.empty()) {
    m_error_is_complete =
        m_error_is_complete || !is_space(text[0]) || m_error.size() >= k_most_lines;
    if (!m_error_is_complete) m_error.push_back(text);
  } else if (const auto diagnostic = parse_diagnostic(text);
             diagnostic && diagnostic->is_error && !m_error_is_complete) {
    m_error.push_back(text);
  }
  if (m_saw_failed_command && !m_failed_output_is_complete) {
    m_failed_output.push_back(text);
    if (m_failed_output.size() > k_most_lines) m_failed_output.erase(m_failed_output.begin() + 1);
  }
  m_last.push_back(text);
  if (m_last.size() > k_most_lines) m_last.pop_front();
}

Words FirstError::lines() const {
  if (!m_error.empty()) return m_error;
  return m_failed_output.empty() ? Words(m_last.begin(), m_last.end()) : m_failed_output;
}

}  // namespace gpubuild::report
