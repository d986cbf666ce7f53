#include "gpubuild/compiler/log.hpp"

#include "gpubuild/base/os/file.hpp"
#include "gpubuild/base/os/system.hpp"
#include "gpubuild/base/record.hpp"
#include "gpubuild/base/secrets.hpp"

namespace gpubuild::compiler {
namespace {

constexpr int k_log_format = 1;

}  // namespace

const Words& names_for(Trigger) {
  static const Words k_names{"no_object", "newer_input", "command", "stale"};
  return k_names;
}

const Words& names_for(Cause) {
  static const Words k_names{"no_cache", "hit",    "uncacheable", "never_seen",
                             "file",     "flag",   "compiler",    "variable",
                             "path",     "layout", "time",        "evicted"};
  return k_names;
}

void append_to_log(const Path& file, LoggedCompile compile) {
  constexpr size_t k_most_names = 16;
  if (!compile.trigger.names.empty() || !compile.cause.names.empty()) {
    for (const auto& [name, value] : os::environment()) note_secrets(name, value);
  }
  for (Words* names : {&compile.trigger.names, &compile.cause.names}) {
    names->resize(std::min(names->size(), k_most_names));
    *names = redacted_arguments(std::move(*names));
  }
  os::append_to_file(file, record_text(compile, k_log_format) + "\n");
}

std::vector<LoggedCompile> parse_log(std::string_view text) {
  std::vector<LoggedCompile> compiles;
  for (const std::string_view line : lines(text)) {
    if (auto compile = parse_record<LoggedCompile>(line, k_log_format))
      compiles.push_back(std::move(*compile));
  }
  return compiles;
}

// JSON escapes the quotes in a name, so no name can hold this text.
int64_t count_in_log(std::string_view text, Cause cause) {
  const std::string field = format(R"("cause":{{"kind":"{}")", name_in(names_for(cause), cause));
  const std::vector<std::string_view> all = lines(text);
  return std::count_if(all.begin(), all.end(),
                       [&](std::string_view line) { return has_text(line, field); });
}

}  // namespace gpubuild::compiler
