#include "gpubuild/compiler/context.hpp"

#include "gpubuild/base/shell_words.hpp"
#include "gpubuild/schedule/protocol.hpp"

namespace gpubuild::compiler {
namespace {

constexpr std::string_view k_header = "gpubuild context 1\n";

const std::pair<const char*, Path Context::*> k_paths[] = {
    {"source-dir", &Context::source_dir},     {"build-dir", &Context::build_dir},
    {"stack-dir", &Context::stack_dir},       {"cache", &Context::cache},
    {"audit-folder", &Context::audit_folder}, {"run-folder", &Context::run_folder},
    {"socket", &Context::socket_file},        {"deferral-folder", &Context::deferral_folder}};

const std::pair<const char*, bool Context::*> k_switches[] = {
    {"cache-is-old", &Context::cache_is_old},
    {"takes-turns", &Context::takes_turns},
    {"per-gpu", &Context::is_per_gpu}};

// A quoted word may hold line ends of its own.
std::vector<Words> entries_of(std::string_view text) {
  std::vector<Words> entries;
  size_t end = 0;
  for (ShellWord& word : scan_shell_words(text, Quoting::posix)) {
    if (entries.empty() || has_text(text.substr(end, word.begin - end), "\n"))
      entries.emplace_back();
    entries.back().push_back(std::move(word.text));
    end = word.end;
  }
  return entries;
}

void take_entry(Context& context, const std::string& key, const Words& values) {
  const auto value = [&](size_t index) { return index < values.size() ? values[index] : ""; };
  for (const auto& [name, member] : k_paths) {
    if (key == name) context.*member = value(0);
  }
  for (const auto& [name, member] : k_switches) {
    if (key == name) context.*member = true;
  }
  if (key == "parallel-flag") context.parallel_flag = value(0);
  if (key == "restored") context.restored[value(0)] = value(1);
  if (key == "project") context.project = value(0);
  if (key == "cores")
    context.cores =
        static_cast<int>(std::clamp<int64_t>(parse_integer(value(0)).value_or(1), 1, 1024));
}

}  // namespace

std::string context_text(const Context& context) {
  std::string text(k_header);
  const auto add = [&](const char* key, const Words& values) {
    text += format("{} {}\n", key, shell_join(values));
  };
  for (const auto& [name, member] : k_paths) {
    if (!(context.*member).empty()) add(name, {(context.*member).generic_string()});
  }
  for (const auto& [name, member] : k_switches) {
    if (context.*member) add(name, {});
  }
  if (!context.parallel_flag.empty()) add("parallel-flag", {context.parallel_flag});
  for (const auto& [name, value] : context.restored) add("restored", {name, value});
  if (!context.project.empty()) add("project", {context.project});
  add("cores", {std::to_string(context.cores)});
  return text;
}

std::optional<Context> parse_context(std::string_view text) {
  if (!text.starts_with(k_header)) return std::nullopt;
  Context context;
  for (const Words& entry : entries_of(text.substr(k_header.size())))
    take_entry(context, entry[0], {entry.begin() + 1, entry.end()});
  return context;
}

Context read_context(const Environment& environment) {
  const Path file = lookup(environment, k_context_variable);
  if (file.empty()) return {};
  const auto text = read_file(file);
  // A running build's folder goes when it ends. A dry run's file is missing if only the build
  // tool's line was pasted.
  if (!text && !is_folder(file.parent_path())) throw schedule::scheduler_is_gone();
  const auto context = text ? parse_context(*text) : Context();
  if (!context) {
    throw failure(format("another version of gpubuild wrote {}", file),
                  format("run the build with this one, or unset {}", k_context_variable));
  }
  return *context;
}

}  // namespace gpubuild::compiler
