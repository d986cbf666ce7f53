#include "gpubuild/compiler/depfile.hpp"

#include <unordered_set>

namespace gpubuild::compiler {
namespace {

bool is_blank(char c) {
  return c == ' ' || c == '\t';
}

// The length of the text's start that has no special meaning. Most names are all of it, and taking
// them character by character would be much of the launcher's cost.
size_t plain_length(std::string_view text) {
  const auto is_special = [](char c) { return c <= '$' || c == ':' || c == '\\'; };
  return static_cast<size_t>(std::find_if(text.begin(), text.end(), is_special) - text.begin());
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

// Takes one name off the text. It stops before the colon that ends the targets, but not at C:/x.
std::string take_name(std::string_view& text, bool among_targets) {
  std::string name;
  while (!at_end_of_name(text) &&
         !(among_targets && text[0] == ':' && at_end_of_name(text.substr(1)))) {
    if (text[0] == '\\') {
      take_backslashes(text, name);
    } else {
      const size_t length = std::max<size_t>(1, plain_length(text));
      name += text.substr(0, length);
      text.remove_prefix(text.starts_with("$$") ? 2 : length);
    }
  }
  return name;
}

void append_escaped(std::string& text, std::string_view name) {
  const size_t plain = plain_length(name);
  text += name.substr(0, plain);
  size_t backslashes = 0;
  for (size_t at = plain; at < name.size(); ++at) {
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

// A file that cannot be examined may well be there.
bool may_exist(const Path& file) {
  std::error_code error;
  const auto type = std::filesystem::status(file, error).type();
  return type != std::filesystem::file_type::not_found &&
         type != std::filesystem::file_type::directory;
}

// Finds the file that a name stands for, since nvcc lists the names of #line directives as they are
// written. Empty if there is no such file.
std::string resolve(const std::string& name, const Flags& flags) {
  // Nine names in ten are system headers, and checking each would double the launcher's cost.
  if (name.starts_with("/usr/") || may_exist(name) || flags.lists_missing_headers) return name;
  if (name == k_unknown_input) return name;
  if (has_drive_letter(name) && !Path(name).is_absolute())
    return name;  // not for this system to judge
  // nvcc does not double a dollar sign, so two of them may have been meant.
  if (std::string doubled = replace_all(name, "$", "$$"); doubled != name && may_exist(doubled))
    return doubled;
  for (const Path& folder : flags.include_folders) {
    if (may_exist(folder / name)) return std::filesystem::absolute(folder / name).generic_string();
  }
  return {};
}

// Ninja before 1.12 splits a name at these characters, and then rebuilds for ever.
bool confuses_ninja(const std::string& name) {
  return find_where(name, [](char c) { return c == '\'' || c == '"' || c == '&' || c == '?'; });
}

// A header that the build generates must have the name that the build graph gives it.
std::string name_for_build_tool(std::string name, const Command& command) {
  const auto* folder = find_where(command.relative_names,
                                  [&](const auto& names) { return name.starts_with(names.first); });
  if (folder != nullptr) name.replace(0, folder->first.size(), folder->second);
  if (!confuses_ninja(name)) return name;
  const std::string relative =
      Path(name).lexically_proximate(std::filesystem::current_path()).generic_string();
  return confuses_ninja(relative) || !path_exists(relative) ? name : relative;
}

Depfile repaired(Depfile depfile, const Command& command, const Words& more) {
  const auto repair_names = [&](Words& names) {
    std::unordered_set<std::string> seen;
    Words kept;
    for (std::string& name : names) {
      if (!command.is_plain_host_compile()) name = resolve(name, command.flags);
      name = name_for_build_tool(std::move(name), command);
      if (!name.empty() && seen.insert(name).second) kept.push_back(std::move(name));
    }
    names = std::move(kept);
  };
  append(depfile[0].prerequisites, more);
  for (DependencyRule& rule : depfile) {
    // The later rules of -MP have the headers as their targets.
    repair_names(rule.prerequisites.empty() && &rule != &depfile[0] ? rule.targets
                                                                    : rule.prerequisites);
  }
  std::erase_if(depfile, [](const DependencyRule& rule) { return rule.targets.empty(); });
  return depfile;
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

void write_depfile(const Command& command, const Words& files_read) {
  const Flags& flags = command.flags;
  if (flags.depfile.empty()) return;
  Depfile rules{{flags.depfile_targets.empty() ? Words{flags.output.generic_string()}
                                               : flags.depfile_targets}};
  for (const std::string& file : files_read) {
    rules[0].prerequisites.push_back(name_for_build_tool(file, command));
    if ((flags.adds_phony_targets && file != flags.source) || file == k_unknown_input)
      rules.push_back({{rules[0].prerequisites.back()}});
  }
  // A file system may flush a file that replaces another, and nothing reads this one meanwhile.
  std::error_code ignored;
  std::filesystem::remove(flags.depfile, ignored);
  write_through(flags.depfile, depfile_text(rules));
}

bool needs_repair(const Command& command) {
  return !command.flags.depfile.empty() &&
         (!command.is_plain_host_compile() || !command.relative_names.empty() ||
          confuses_ninja(std::filesystem::current_path().string()));
}

void repair_depfile(const Command& command, const Words& more) {
  const Path& file = command.flags.depfile;
  const std::string text = is_file(file) ? read_file(file).value_or("") : "";
  const std::optional<Depfile> original = parse_depfile(text);
  if (!original || original->empty()) return;
  try {
    const Depfile depfile = repaired(*original, command, more);
    const bool may_lack_escapes = text.find_first_of("#$") != std::string::npos;
    if (depfile != *original || may_lack_escapes) write_file(file, depfile_text(depfile));
  } catch (const std::runtime_error&) {
    return;  // on Windows, also for a name that is not UTF-8
  }
}

}  // namespace gpubuild::compiler
