#include "gpubuild/driver/build_output.hpp"

#include "gpubuild/base/format.hpp"
#include "gpubuild/compiler/launcher.hpp"
#include "gpubuild/driver/report/cause.hpp"

namespace gpubuild::driver {
namespace {

using report::k_ninjas_failure;
using report::makes_failed_rule;

// A target's folder is NAME.dir, or with short names one below ".o".
std::string folder_of(std::string_view file) {
  const size_t short_name = file.find(".o/");
  if (has_text(file, ".dir/") || short_name == std::string_view::npos)
    return std::string(split_once(file, ".dir/").first);
  return std::string(file.substr(0, file.find('/', short_name + 3)));
}

}  // namespace

void BuildOutput::look_for_failure(std::string_view line) {
  if (const std::string_view rule = makes_failed_rule(line); !rule.empty()) {
    const std::string_view target = has_text(rule, ": ") ? split_once(rule, ": ").second : rule;
    if (m_confirm(std::string(target))) m_has_failed = true;
  }
  if (!line.starts_with(k_ninjas_failure)) return;
  std::string_view outputs = line.substr(k_ninjas_failure.size());
  if (outputs.starts_with("[code=")) outputs = split_once(outputs, "] ").second;
  // A space ends each output, and may be part of one.
  constexpr size_t k_longest_path = 4096;
  for (size_t end = outputs.find(' '); end < k_longest_path; end = outputs.find(' ', end + 1)) {
    if (!m_confirm(std::string(outputs.substr(0, end)))) continue;
    m_has_failed = true;
    return;
  }
}

// Make reports a cancelled job, says that it waits for the others, and then reports their target.
bool BuildOutput::is_makes_echo(std::string_view line) {
  const std::string_view rule = makes_failed_rule(line);
  const bool follows_echo = std::exchange(m_follows_echo, false);
  if (rule.empty()) return follows_echo && has_text(line, ": *** ") && line.ends_with("...");
  if (rule.ends_with("/all")) {
    const std::string folder = folder_of(split_once(rule, ": ").second);
    return m_cancelled_folders.contains(folder) && !m_failed_folders.contains(folder);
  }
  const bool was_cancelled =
      expects_cancellations() && line.ends_with(format(" {}", compiler::k_exit_cancelled));
  (was_cancelled ? m_cancelled_folders : m_failed_folders).insert(folder_of(rule));
  m_follows_echo = was_cancelled;
  return was_cancelled;
}

void BuildOutput::take(std::string_view line) {
  const std::string plain = strip_escapes(line);
  if (plain == compiler::k_cancelled_line) return m_held.clear();
  if (is_makes_echo(plain)) return;
  const auto progress = report::parse_progress(plain);
  const bool starts_block = expects_cancellations() && progress && !progress->in_percent;
  const bool continues_block =
      m_held.size() == 2 || (m_held.size() == 1 && plain.starts_with(k_ninjas_failure));
  if (!continues_block) flush();
  if (starts_block || continues_block) {
    m_held.emplace_back(line);
    return;
  }
  look_for_failure(plain);
  const bool reports_failure =
      plain.starts_with("ninja: build stopped") || !makes_failed_rule(plain).empty();
  if (m_has_failed || !reports_failure || !expects_cancellations()) m_say(line);
}

void BuildOutput::flush() {
  for (const std::string& line : std::exchange(m_held, {})) {
    look_for_failure(strip_escapes(line));
    m_say(line);
  }
}

}  // namespace gpubuild::driver
