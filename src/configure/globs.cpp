#include "globs.hpp"

#include "gpubuild/base/json.hpp"
#include "gpubuild/model/cmake/cache.hpp"
#include "gpubuild/model/cmake/listfile.hpp"

namespace gpubuild::configure {
namespace {

constexpr const char* k_trace_file = "trace";

bool has_glob(const Path& script) {
  const std::string text = read_file(script).value_or("");
  if (!has_text(text, "GLOB")) return false;
  const std::vector<cmake::Call> calls = cmake::parse_listfile(text);
  return find_where(calls, [](const auto& call) {
    return call.name == "file" && !call.arguments.empty() &&
           (call.arguments[0].starts_with("GLOB") || call.arguments[0].starts_with('$'));
  });
}

// The trace shows a list as one argument.
Words arguments_in(const Json& call) {
  Words words;
  for (const Json& argument : call.at("args"))
    append(words, split(argument.get<std::string>(), ";"));
  return words;
}

Words patterns_in(const Words& arguments) {
  Words patterns;
  for (size_t at = 2; at < arguments.size(); ++at) {
    const std::string& word = arguments[at];
    if (word == "RELATIVE" || word == "LIST_DIRECTORIES") {
      ++at;
    } else if (word != "CONFIGURE_DEPENDS" && word != "FOLLOW_SYMLINKS") {
      patterns.push_back(word);
    }
  }
  return patterns;
}

}  // namespace

GlobTrace::GlobTrace(const settings::Settings& settings)
    : m_source_dir(settings.configuration.source_dir),
      m_build_dir(settings.configuration.build_dir),
      m_build_root(settings.configuration.build_root),
      m_toolkit(settings.toolchain.root),
      m_is_possible(!find_where(settings.configuration.arguments, [](const std::string& word) {
        return word.starts_with("--trace");
      })) {
  if (!m_is_possible) return;
  const auto state = builddir::read_state(m_build_dir);
  m_names = state->inputs.scripts_with_globs;
  std::vector<Path> scripts;
  for (const auto& [folder, listing] : state->snapshot.sources) {
    for (const builddir::Entry& entry : listing.entries) {
      // CMake lists a template, as in x.cmake.in, among the scripts that it has read.
      if (has_text(entry.name, ".cmake") || entry.name.starts_with("CMakeLists.txt"))
        scripts.push_back(Path(folder) / entry.name);
    }
  }
  append(m_names, untraced_among(scripts));
  // These show which folder a relative pattern starts from.
  if (!m_names.empty()) append_new(m_names, std::string("CMakeLists.txt"));
}

Words GlobTrace::untraced_among(const std::vector<Path>& scripts) const {
  Words names;
  for (const Path& script : scripts) {
    const std::string name = script.filename().string();
    if (!contains(m_names, name) && !contains(names, name) && has_glob(script))
      names.push_back(name);
  }
  return names;
}

void GlobTrace::add_to(os::Command& command, const Path& folder) const {
  if (m_names.empty()) return;
  append(command.argv, Words{"--trace-expand", "--trace-format=json-v1",
                             "--trace-redirect=" + (folder / k_trace_file).generic_string()});
  for (const std::string& name : m_names) command.argv.push_back("--trace-source=" + name);
}

bool GlobTrace::has_caused(std::string_view line) const {
  return !m_names.empty() && (line.starts_with("Trace will be written to ") ||
                              line.starts_with("Put cmake in trace mode") ||
                              line.starts_with("Running with expanded trace output on."));
}

void GlobTrace::read(const Path& folder) {
  const std::string text = read_file(folder / k_trace_file).value_or("");
  std::vector<Path> entered;  // the current source folder is one of these
  std::set<std::pair<std::string, Path>> seen;
  std::string_view last_place;
  for (const std::string_view line : lines(text)) {
    // Parsing is slow, and a further call from the same script and frame tells nothing new.
    const auto place = split_once(split_once(line, R"("file":)").second, R"("line":)").first;
    if (std::exchange(last_place, place) == place && !has_text(line, "GLOB")) continue;
    const Json call = parse_json(line);
    if (!call.is_object() || !call.contains("args")) continue;
    const Path script = call.value("file", "");
    const bool is_at_top = call.value("frame", 0) == 1 && script.filename() == "CMakeLists.txt";
    if (is_at_top) {
      entered.erase(std::find(entered.begin(), entered.end(), script.parent_path()), entered.end());
      entered.push_back(script.parent_path());
    }
    if (lower(call.value("cmd", "")) != "file") continue;
    const Words arguments = arguments_in(call);
    if (arguments.empty() || !arguments[0].starts_with("GLOB")) continue;
    for (const std::string& pattern : patterns_in(arguments)) {
      // A function may go on after its add_subdirectory, and the trace does not show that return.
      for (const Path& base :
           is_at_top || entered.empty() ? std::vector{script.parent_path()} : entered) {
        const Path whole = absolute_from(base, pattern);
        if (seen.emplace(arguments[0], whole).second) add_folders(whole, arguments);
      }
    }
  }
}

void GlobTrace::add_folders(const Path& pattern, const Words& options) {
  const auto is_left_out = [&](const Path& folder) {
    return is_within(folder, m_build_dir) || contains(folder, os::k_state_folder) ||
           contains(folder, ".git") ||
           (is_within(folder, m_build_root) && !is_within(m_source_dir, m_build_root));
  };
  const auto add = [&](const Path& folder) {
    if (!is_left_out(folder)) m_folders.insert(folder.generic_string());
    return !is_left_out(folder);
  };
  std::vector<Path> folders{pattern.root_path()};
  for (const Path& part : pattern.parent_path().relative_path()) {
    const std::string name = part.string();
    std::vector<Path> next;
    for (const Path& folder : folders) {
      if (name.find_first_of("*?[") == std::string::npos) {
        next.push_back(folder / part);
        continue;
      }
      for (const Path& entry : add(folder) ? list_folder(folder) : std::vector<Path>()) {
        if ((has_text(name, "[") || matches_pattern(entry.filename().string(), name)) &&
            is_folder(entry))
          next.push_back(entry);
      }
    }
    folders = std::move(next);
  }
  const bool follows_links = contains(options, "FOLLOW_SYMLINKS");
  std::set<Path> entered;  // links may form a loop
  for (size_t at = 0; at < folders.size(); ++at) {
    if (!add(folders[at]) || options[0] == "GLOB" || !entered.insert(real_path(folders[at])).second)
      continue;
    // Below here the snapshot and the watch see all, and know what to pass over.
    if (is_within(folders[at], m_source_dir)) continue;
    for (const Path& entry : list_folder(folders[at])) {
      if (follows_links ? is_folder(entry) : is_plain_folder(entry)) folders.push_back(entry);
    }
  }
}

Words GlobTrace::missed_among(const std::vector<Path>& scripts) const {
  const cmake::Cache cache = cmake::read_cache_entries(m_build_dir);
  std::vector<Path> installed{m_build_dir, m_toolkit, "/usr/share", "/usr/lib"};
  for (const auto& [name, folder] : cmake::found_packages(cache)) installed.emplace_back(folder);
  std::erase_if(installed, [&](const Path& folder) {
    return folder.empty() || (folder != m_build_dir && is_within(m_source_dir, folder));
  });
  std::vector<Path> own;
  for (const Path& script : scripts) {
    const auto holds = [&](const Path& folder) { return is_within(script, folder); };
    if (!find_where(installed, holds)) own.push_back(script);
  }
  return untraced_among(own);
}

}  // namespace gpubuild::configure
