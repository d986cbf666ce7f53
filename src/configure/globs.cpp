#include "globs.hpp"

#include <fstream>

#include "gpubuild/base/json.hpp"

namespace gpubuild::configure {
namespace {

constexpr const char* k_trace_file = "trace";
constexpr const char* k_quiet_script = "quiet-policies";

// A line of the trace is one call. Its keys are sorted: args, cmd, file, frame, and so on. Parsing
// is slow, so these two pick the few lines that matter.
bool may_list_a_folder(std::string_view line, std::string_view after_arguments) {
  return line.starts_with(R"({"args":["GLOB)") ||
         lower(split_once(after_arguments, "\"").first) == "aux_source_directory";
}

// The script, for a call at the top level of a CMakeLists.txt. Else empty.
std::string_view top_level_place(std::string_view after_arguments) {
  if (!has_text(after_arguments, R"(/CMakeLists.txt","frame":1,)")) return {};
  return split_once(split_once(after_arguments, R"("file":)").second, R"("frame":)").first;
}

// The arguments of the file(GLOB) that the call is, or amounts to. Else none.
Words glob_in(const Json& call) {
  Words words;
  // The trace shows a list as one argument.
  for (const Json& argument : call.at("args"))
    append(words, split(argument.get<std::string>(), ";"));
  if (words.empty()) return {};
  const std::string command = lower(call.value("cmd", ""));
  if (command == "aux_source_directory") return {"GLOB", "result", words[0] + "/*"};
  return command == "file" && words[0].starts_with("GLOB") ? words : Words();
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

GlobTrace::GlobTrace(const settings::Configuration& configuration)
    : m_source_dir(configuration.source_dir),
      m_build_dir(configuration.build_dir),
      m_build_root(configuration.build_root) {
  const auto is_for_trace = [](const std::string& word) { return word.starts_with("--trace"); };
  if (find_where(configuration.arguments, is_for_trace)) return;
  m_options = {"--trace-expand", "--trace-format=json-v1"};
  // That option asks for the same warnings as a trace does.
  if (!contains(configuration.arguments, "--debug-output"))
    m_options.push_back("-C" + configuration.our_file(k_quiet_script).generic_string());
}

void GlobTrace::add_to(os::Command& command, const Path& folder) const {
  if (m_options.empty()) return;
  append(command.argv, m_options);
  command.argv.push_back("--trace-redirect=" + (folder / k_trace_file).generic_string());
}

bool GlobTrace::has_caused(std::string_view line) const {
  if (m_options.empty()) return false;
  return line.starts_with("Trace will be written to ") ||
         line.starts_with("Put cmake in trace mode") ||
         line.starts_with("Running with expanded trace output on.") ||
         (line.starts_with("loading initial cache file ") && has_text(line, k_quiet_script));
}

void GlobTrace::read(const Path& folder) {
  std::ifstream trace(folder / k_trace_file, std::ios::binary);
  m_is_complete = trace.is_open();
  std::vector<Path> entered;  // the current source folder is one of these
  std::set<std::pair<std::string, Path>> seen;
  std::string last_place;
  for (std::string line; std::getline(trace, line);) {
    const std::string_view after_arguments = split_once(line, R"(],"cmd":")").second;
    const std::string_view place = top_level_place(after_arguments);
    const bool is_at_top = !place.empty();
    const bool is_new_place = is_at_top && place != last_place;
    if (!is_new_place && !may_list_a_folder(line, after_arguments)) continue;
    const Json call = parse_json(line);
    if (!call.is_object() || !call.contains("args")) continue;
    const Path script = call.value("file", "");
    if (is_new_place) {
      last_place = place;
      entered.erase(std::find(entered.begin(), entered.end(), script.parent_path()), entered.end());
      entered.push_back(script.parent_path());
    }
    // What gpubuild's own scripts look for has a fingerprint.
    if (is_within(script, m_build_dir / os::k_state_folder / "cmake")) continue;
    const Words arguments = glob_in(call);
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

}  // namespace gpubuild::configure
