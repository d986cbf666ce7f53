#include "gpubuild/report/tool_output.hpp"

namespace gpubuild::report {
namespace {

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

std::string_view makes_failed_rule(std::string_view line) {
  const std::string_view rest = split_once(line, ": *** [").second;
  return rest.substr(0, rest.rfind("] "));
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
        ": cannot find -l", ": relocation truncated to fit", ": warning:", ": warning "}) {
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

}  // namespace gpubuild::report
