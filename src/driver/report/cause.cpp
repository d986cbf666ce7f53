// A failure's output is mostly about other things, and ends in errors that only pass the news on.
//
// 1. Narrow it to what the failed command printed. Ninja marks that; Make only marks its end.
// 2. Take the first error there, with its context. If it is CMake's report on a compiler's test,
//    start again with the output that it quotes. Without an error, take the last lines.
// 3. A script's error seldom says why. So put before it what pip, git or Python complained of.
// 4. If the error is one that GPU builds often meet, add its known fix.
#include "gpubuild/driver/report/cause.hpp"

#include <set>
#include <span>

#include "gpubuild/base/format.hpp"
#include "gpubuild/driver/report/known_errors.hpp"

namespace gpubuild::report {
namespace {

constexpr size_t k_most_lines = 12;
constexpr size_t k_longest_line = 600;

using Lines = std::span<const std::string>;

// Reads a position such as "a.cpp:3:7", "a.cu(3)" or "CMakeLists.txt:3".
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

template <typename Predicate>
size_t index_of(Lines lines, Predicate matches) {
  return static_cast<size_t>(std::find_if(lines.begin(), lines.end(), matches) - lines.begin());
}

Lines last_of(Lines lines, size_t count) {
  return lines.last(std::min(count, lines.size()));
}

bool has_any(std::string_view line, std::initializer_list<std::string_view> parts) {
  return std::any_of(parts.begin(), parts.end(), [&](auto part) { return has_text(line, part); });
}

bool is_progress(std::string_view line) {
  return parse_progress(line).has_value();
}

bool is_ninjas_failure(std::string_view line) {
  return line.starts_with(k_ninjas_failure);
}

bool is_makes_failure(std::string_view line) {
  const auto [program, message] = split_once(line, ": ");
  return has_text(program, "make") && !is_space(line[0]) && message.starts_with("*** ");
}

bool says_something(std::string_view line) {
  return !trim(line).empty() && !is_progress(line) && !line.starts_with("ninja: build stopped") &&
         !(is_makes_failure(line) && !has_text(line, "No rule")) &&
         !has_any(line, {": Leaving directory", ": Entering directory"});
}

// Whether the line is an error, other than a driver's report that its linker or assembler failed.
bool is_own_error(std::string_view line) {
  const auto diagnostic = parse_diagnostic(line);
  return diagnostic && diagnostic->is_error &&
         !has_any(line, {"ld returned ", "command failed with exit code"});
}

// Whether the line is an error as pip, git, curl or Python word it.
bool is_complaint(std::string_view line) {
  const auto [label, message] = split_once(trim(line), ": ");
  if (label == "fatal") return !message.starts_with("not a git repository");
  const bool is_exception =
      !has_text(label, " ") && (label.ends_with("Error") || label.ends_with("Exception"));
  return is_exception || label == "ERROR" || label == "curl" || has_text(line, "No module named");
}

// The last output of a command: what stands between the final progress lines and the one before.
Lines last_output(Lines lines) {
  while (!lines.empty() && !says_something(lines.back())) lines = lines.first(lines.size() - 1);
  return lines.last(static_cast<size_t>(std::find_if(lines.rbegin(), lines.rend(), is_progress) -
                                        lines.rbegin()));
}

// Ninja prints a command's progress line, "FAILED: ", the command, and its output in one piece.
Lines output_under_ninja(Lines lines, size_t failed) {
  const Lines before = lines.first(failed);
  const Progress own = parse_progress(before.empty() ? "" : before.back()).value_or(Progress());
  const bool is_counted = own.total != 0;
  Lines output = lines.subspan(std::min(failed + 2, lines.size()));
  output = output.first(index_of(output, [&](std::string_view line) {
    // A nested build has a count of its own.
    const auto next = parse_progress(line);
    return line.starts_with("ninja: build stopped") ||
           (next && !next->in_percent &&
            (!is_counted || (next->total == own.total && next->done > own.done)));
  }));
  if (find_where(output, says_something)) return output;

  // A command that has the terminal, as downloads do, has printed already. Other commands that
  // ended meanwhile come after it.
  if (!is_counted) return last_output(before);
  for (Lines rest = before; !(output = last_output(rest)).empty();) {
    if (find_where(output, [](std::string_view line) { return line.starts_with("CMake Error"); }))
      return output;
    rest = before.first(static_cast<size_t>(output.data() - before.data()));
  }
  return {};
}

Words complaints_at_end_of(Lines lines) {
  constexpr size_t k_reach = 60;
  constexpr size_t k_most_complaints = 4;
  Words complaints;
  bool follows_status = false;
  for (const std::string& line : last_of(last_output(lines), k_reach)) {
    // CMake has gone on with other things since.
    if (line.starts_with("-- ") && std::exchange(follows_status, true)) complaints.clear();
    if (!is_complaint(line)) continue;
    append_new(complaints, std::string(trim(line)));
    follows_status = false;
  }
  const Lines last = last_of(complaints, k_most_complaints);
  return {last.begin(), last.end()};
}

Words last_words(Lines lines) {
  Words said;
  for (const std::string& line : last_output(lines)) {
    if (says_something(line)) said.push_back(line);
  }
  const Lines last = last_of(said, k_most_lines);
  Words words = complaints_at_end_of(Lines(said).first(said.size() - last.size()));
  words.insert(words.end(), last.begin(), last.end());
  return words;
}

// From an error's first line to the end of what is indented below it.
Lines message_at(Lines lines) {
  return lines.first(1 + index_of(lines.subspan(1), [](std::string_view line) {
                       return !line.empty() && !is_space(line[0]) && !line.starts_with(">>> ");
                     }));
}

// CMake indents a message by two, and wraps each line that was not indented before.
Words unwrapped(Lines message) {
  Words original;
  bool continues = false;
  for (const std::string_view line : message) {
    const std::string_view text = line.substr(std::min<size_t>(2, line.size()));
    const bool is_wrapped = !text.empty() && !is_space(text[0]);
    if (is_wrapped && continues) {
      original.back().append(" ").append(text);
    } else {
      original.emplace_back(text);
    }
    continues = is_wrapped;
  }
  return original;
}

Words cause_in(Lines lines);

// The cause in the compiler output that CMake's message quotes; empty if it quotes none.
Words quoted_cause(Lines message) {
  const Words text = unwrapped(message.subspan(1));
  const size_t quote = index_of(text, [](std::string_view line) {
    return line == "The output was:" || line == "It fails with the following output:" ||
           line == "Compiler output:";
  });
  if (quote == text.size()) return {};
  const bool is_indented = text[quote].starts_with("It fails");
  Words output;
  for (const std::string& line : Lines(text).subspan(quote + 1)) {
    if (is_indented && line.starts_with("  ")) output.push_back(line.substr(2));
    // nvcc -v shows its own steps as comments.
    if (!is_indented && !line.starts_with('#')) output.push_back(line.substr(0, k_longest_line));
  }
  Words words{message[0]};
  for (const std::string& line : Lines(text).first(quote)) {
    if (says_something(line) && !has_text(line, " flags:")) words.push_back("  " + line);
  }
  words.resize(std::min<size_t>(words.size(), 4));
  for (const std::string& line : cause_in(output)) words.push_back("  " + line);
  return words;
}

Words error_in(Lines lines, size_t at) {
  const Lines message = message_at(lines.subspan(at));
  const bool is_cmakes = message[0].starts_with("CMake Error");
  if (Words quoted = is_cmakes ? quoted_cause(message) : Words(); !quoted.empty()) return quoted;

  const bool is_a_scripts = is_cmakes ? has_any(message[0], {"(message)", "(execute_process)"}) &&
                                            !has_text(message[0], "FindPackageHandle")
                                      : message[0].starts_with("error: ");
  Words words = is_a_scripts ? complaints_at_end_of(lines.first(at)) : Words();
  for (const std::string& line : message) {
    // After "log:" comes a download's whole dialogue, once for each try.
    if (words.size() >= k_most_lines || trim(line) == "log:") break;
    if (!trim(line).empty()) words.push_back(line);
  }
  return words;
}

Words cause_in(Lines lines) {
  const size_t failed = index_of(lines, is_ninjas_failure);
  const bool is_ninja = failed < lines.size();
  const Lines output =
      is_ninja ? output_under_ninja(lines, failed)
               : lines.first(std::min(index_of(lines, is_makes_failure) + 1, lines.size()));
  // The command that a nested Ninja shows may say anything.
  for (size_t at = 0; at < output.size(); at += is_ninjas_failure(output[at]) ? 2U : 1U) {
    if (is_own_error(output[at])) return error_in(output, at);
  }
  Words words = last_words(output);
  if (is_ninja) words.insert(words.begin(), lines[failed]);
  // All that is known of a silent failure is which rule it was.
  if (words.empty() && !output.empty() && is_makes_failure(output.back())) return {output.back()};
  return words;
}

Words plain_lines(std::string_view output) {
  Words plain;
  for (const std::string_view line : lines(output))
    plain.push_back(strip_escapes(line.substr(0, k_longest_line)));
  return plain;
}

// Make reports a failed command once, and then each target above it.
bool is_makes_failed_command(std::string_view line) {
  const std::string_view rule = makes_failed_rule(line);
  return is_makes_failure(line) && !rule.empty() && !has_text(rule, "Makefile");
}

// Commands that fail together under Make have all printed before it reports the first.
void add_causes_under_make(Lines output, std::vector<Words>& causes) {
  std::set<std::string> files;
  for (size_t at = 0; at < output.size(); ++at) {
    if (!is_own_error(output[at])) continue;
    const std::string file = parse_diagnostic(output[at]).value_or(Diagnostic()).file;
    if (files.insert(file).second) append_new(causes, error_in(output, at));
  }
  if (files.empty()) append_new(causes, cause_in(output));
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

Cause find_cause(std::string_view output) {
  const Words lines = cause_in(plain_lines(output));
  return {lines, known_fix(lines, output)};
}

std::optional<Cause> cause_behind_threads(const Cause& cause, std::string_view checks_log) {
  if (!has_text(join(cause.lines, " "), "Could NOT find Threads")) return std::nullopt;
  // The log grows from one configure to the next. These begin the search, in old and new releases.
  size_t start = checks_log.rfind("CMAKE_HAVE_LIBC_PTHREAD");
  if (start == std::string_view::npos) start = checks_log.rfind("file pthread.h exists failed");
  for (const std::string& line :
       plain_lines(checks_log.substr(std::min(start, checks_log.size())))) {
    if (!is_own_error(trim(line))) continue;
    Words lines{"CMake's check for threads failed, because the compiler did:",
                format("  {}", trim(line))};
    std::string fix = known_fix(lines, {});
    return Cause{std::move(lines), std::move(fix)};
  }
  return std::nullopt;
}

std::vector<Cause> find_all_causes(std::string_view output) {
  constexpr size_t k_most_causes = 100;
  const Words plain = plain_lines(output);
  const Lines all = plain;
  const bool is_ninja = find_where(plain, is_ninjas_failure);
  std::vector<Words> found;
  size_t start = 0;
  for (size_t at = 0; at < all.size() && found.size() < k_most_causes; ++at) {
    if (is_ninja && is_ninjas_failure(all[at])) {
      append_new(found, cause_in(all.subspan(start)));
    } else if (!is_ninja && is_makes_failed_command(all[at])) {
      add_causes_under_make(all.subspan(start, at + 1 - start), found);
    } else {
      continue;
    }
    start = at + 1;
  }
  if (found.empty()) found = {cause_in(all)};
  std::vector<Cause> causes;
  causes.reserve(found.size() + 1);
  for (const Words& cause : found) causes.push_back({cause, known_fix(cause, output)});
  if (found.size() >= k_most_causes) causes.push_back({{"any further errors are in the log"}});
  return causes;
}

void keep_for_causes(std::string& output, std::string_view line) {
  constexpr size_t k_most_kept = 16 << 20;
  if (output.size() > k_most_kept) output.erase(0, output.find('\n', k_most_kept / 2));
  output.append(line.substr(0, k_longest_line)).push_back('\n');
}

}  // namespace gpubuild::report
