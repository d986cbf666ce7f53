#include "gpubuild/compile/depfile.hpp"

namespace gpubuild::compile {
namespace {

bool is_blank(char c) {
  return c == ' ' || c == '\t';
}

// The length of the line break at the start of the text; 0 if there is none.
size_t line_break(std::string_view text) {
  return text.starts_with("\r\n") ? 2 : text.starts_with('\n') ? 1 : 0;
}

size_t continuation(std::string_view text) {
  const size_t length = text.starts_with('\\') ? line_break(text.substr(1)) : 0;
  return length == 0 ? 0 : length + 1;
}

bool at_end_of_name(std::string_view text) {
  return text.empty() || is_blank(text[0]) || line_break(text) > 0 || continuation(text) > 0;
}

// Backslashes are plain, as in C:\x, except before a blank, where they count in pairs.
void take_backslashes(std::string_view& text, std::string& name) {
  size_t count = std::min(text.find_first_not_of('\\'), text.size());
  const std::string_view after = text.substr(count);
  if (line_break(after) > 0) --count;  // the last one continues the line
  const bool before_blank = !after.empty() && is_blank(after[0]);
  const bool escapes =
      before_blank ? count % 2 == 1 : after.starts_with('#') || after.starts_with(':');
  name.append(before_blank ? count / 2 : count - (escapes ? 1 : 0), '\\');
  if (escapes) name += after[0];
  text.remove_prefix(count + (escapes ? 1 : 0));
}

// Stops before the colon that ends the targets. The one in C:/x does not.
std::string take_name(std::string_view& text, bool among_targets) {
  std::string name;
  while (!at_end_of_name(text) &&
         !(among_targets && text[0] == ':' && at_end_of_name(text.substr(1)))) {
    if (text[0] == '\\') {
      take_backslashes(text, name);
    } else {
      name += text[0];
      text.remove_prefix(text.starts_with("$$") ? 2 : 1);
    }
  }
  return name;
}

void append_escaped(std::string& text, std::string_view name) {
  size_t backslashes = 0;
  for (size_t at = 0; at < name.size(); ++at) {
    const char c = name[at];
    if (is_blank(c)) text.append(backslashes + 1, '\\');
    const bool reads_as_separator = c == ':' && (backslashes > 0 || at + 1 == name.size());
    if (c == '#' || reads_as_separator) text += '\\';
    if (c == '$') text += '$';
    backslashes = c == '\\' ? backslashes + 1 : 0;
    text += c;
  }
  if (backslashes > 0) text.append(backslashes, '\\') += ' ';
}

}  // namespace

std::optional<Depfile> parse_depfile(std::string_view text) {
  Depfile depfile;
  while (!text.empty()) {
    DependencyRule rule;
    bool among_targets = true;
    while (!text.empty() && line_break(text) == 0) {
      if (at_end_of_name(text)) {
        text.remove_prefix(std::max<size_t>(1, continuation(text)));
      } else if (std::string name = take_name(text, among_targets); !name.empty()) {
        if (contains(name, '\r')) return std::nullopt;  // it could not be written back
        (among_targets ? rule.targets : rule.prerequisites).push_back(std::move(name));
      } else {
        text.remove_prefix(1);  // the colon
        among_targets = false;
      }
    }
    text.remove_prefix(line_break(text));
    if (among_targets != rule.targets.empty()) return std::nullopt;
    if (!among_targets) depfile.push_back(std::move(rule));
  }
  return depfile;
}

std::string depfile_text(const Depfile& depfile) {
  std::string text;
  for (const DependencyRule& rule : depfile) {
    for (const std::string& target : rule.targets) {
      if (&target != &rule.targets.front()) text += ' ';
      append_escaped(text, target);
    }
    text += ':';
    for (const std::string& name : rule.prerequisites) append_escaped(text += " \\\n ", name);
    text += '\n';
  }
  return text;
}

Words read_prerequisites(const Path& file) {
  const auto rules = parse_depfile(read_file(file).value_or(""));
  return rules && !rules->empty() ? rules->front().prerequisites : Words();
}

}  // namespace gpubuild::compile
