// Tells the user of what a configure costs them: values that they set by hand, and compiled work.
#include "around_cmake.hpp"
#include "gpubuild/base/json.hpp"
#include "gpubuild/base/secrets.hpp"
#include "gpubuild/base/units.hpp"
#include "gpubuild/builddir/fingerprints.hpp"
#include "gpubuild/model/cmake/ninja_files.hpp"
#include "gpubuild/schedule/history.hpp"

namespace gpubuild::configure {
namespace {

// In the state folder: a copy of the cache, in which the user can look up lost values.
constexpr std::string_view k_earlier_cache = "CMakeCache-before.txt";

// Whether someone seems to have set the entry. The results of CMake's find commands are known by
// their help texts.
bool looks_chosen(const cmake::CacheEntry& entry) {
  const bool was_found =
      entry.help.starts_with("Path to a ") || entry.is_package_folder() ||
      (entry.type == "FILEPATH" && entry.name.starts_with("CMAKE_") &&
       entry.name != "CMAKE_TOOLCHAIN_FILE" && !entry.name.ends_with("_COMPILER"));
  return !entry.value.empty() && !entry.value.ends_with("NOTFOUND") &&
         !has_text(entry.value, os::k_state_folder) && !was_found;
}

}  // namespace

void note_cache_as_left(const Path& build_dir) {
  builddir::update_state(build_dir, [&](builddir::State& state) {
    state.cache_as_left = builddir::settable_digests(build_dir);
  });
}

void note_values_set_by_hand(const Path& build_dir) {
  const auto as_left = builddir::read_state(build_dir)->cache_as_left;
  const TextMap digests = builddir::settable_digests(build_dir);
  Words changed;
  Words uncertain;  // may as well be the project's defaults
  for (const cmake::CacheEntry& entry : cmake::read_cache_entries(build_dir)) {
    const std::string earlier = as_left ? lookup(*as_left, entry.name) : "";
    if (!digests.contains(entry.name) || earlier == digests.at(entry.name)) continue;
    const bool is_certain = !earlier.empty() || (as_left && entry.type == "UNINITIALIZED");
    if (is_certain || looks_chosen(entry)) (is_certain ? changed : uncertain).push_back(entry.name);
  }
  if (changed.empty() && uncertain.empty()) return;
  const std::string text = read_file(build_dir / "CMakeCache.txt").value_or("");
  std::string copy;
  for (const std::string_view line : lines(text)) copy += redacted_argument(line) + "\n";
  write_file(builddir::state_folder(build_dir) / k_earlier_cache, copy);
  builddir::update_state(build_dir, [&](builddir::State& state) {
    state.set_by_hand = changed;
    state.maybe_set_by_hand = uncertain;
    state.cache_as_left = digests;
  });
}

std::string take_lost_values(const settings::Configuration& configuration) {
  constexpr size_t k_most_named = 12;
  const Path& build_dir = configuration.build_dir;
  const Path earlier_cache = builddir::state_folder(build_dir) / k_earlier_cache;
  const auto state = builddir::read_state(build_dir);
  const Words names = with(state->set_by_hand, state->maybe_set_by_hand);
  if (names.empty()) return {};
  const TextMap cache = cmake::read_cache(build_dir);
  const std::string earlier = read_file(earlier_cache).value_or("");
  Words lost;
  for (const std::string_view line : lines(earlier)) {
    const auto entry = cmake::parse_definition(line);
    if (!entry || !contains(names, entry->name) || lookup(cache, entry->name) == entry->value)
      continue;
    const settings::Variable* ours = find_named(configuration.variables, entry->name);
    const bool was_replaced_on_purpose =
        !contains(state->set_by_hand, entry->name) && ours != nullptr &&
        (ours->origin.strength == settings::Strength::command_line || ours->is_found);
    if (!was_replaced_on_purpose) lost.push_back(shell_quote(entry->name + "=" + entry->value));
  }
  builddir::update_state(build_dir, [](builddir::State& changed) {
    changed.set_by_hand = changed.maybe_set_by_hand = {};
  });
  if (lost.empty()) return {};
  return format("CMake had been run here without gpubuild, and these values are not kept: {}\n"
                "  to keep one, pass it as in --cmake-darg {}; the earlier cache is {}",
                first_few(lost, k_most_named), lost[0], earlier_cache);
}

std::map<Path, std::string> read_compile_commands(const Path& build_dir) {
  std::map<Path, std::string> commands;
  const Json list = read_json(build_dir / "compile_commands.json");
  for (const Json& entry : list.is_array() ? list : Json::array()) {
    const std::string command = entry.is_object() ? entry.value("command", "") : "";
    const std::string object = word_after(shell_split(command, os::quoting()), "-o");
    if (!object.empty()) commands[absolute_from(entry.value("directory", ""), object)] = command;
  }
  return commands;
}

// The times are from the history, or else from Ninja's log.
void warn_of_loss(const std::set<Path>& files, const settings::Settings& settings,
                  const std::string& reason, bool can_be_saved, const Session& session) {
  constexpr double k_seconds_of_unknown_object = 1;
  constexpr double k_seconds_worth_a_word = 60;
  constexpr std::chrono::seconds k_time_to_interrupt(10);
  if (files.empty()) return;
  const Path& build_dir = settings.configuration.build_dir;
  const schedule::History history = schedule::read_history(settings.scheduling.history_file);
  const auto log = cmake::read_ninja_log(build_dir);
  std::set<std::string> commands;  // the log has a line for each output of one
  double seconds = 0;
  for (const Path& file : files) {
    const std::string name = cmake::name_in_graph(build_dir, file);
    const auto entry = log.find(name);
    const bool is_repeated = entry != log.end() && !commands.insert(entry->second.command).second;
    if (history.contains(name)) {
      seconds += history.at(name).seconds;
    } else if (entry != log.end()) {
      seconds += is_repeated ? 0 : entry->second.seconds;
    } else if (file.extension() == ".o" || file.extension() == ".obj") {
      seconds += k_seconds_of_unknown_object;
    }
  }
  if (seconds < k_seconds_worth_a_word) return;
  const bool waits = can_be_saved && session.is_on_terminal;
  session.tell(
      {Notice::Level::warning,
       format("throwing away {}, about {} of compiling: {}{}", counted(files.size(), "file"),
              format_whole_duration(seconds), reason,
              waits ? format("\n  Ctrl-C within {} seconds keeps them", k_time_to_interrupt.count())
                    : "")});
  if (waits) os::sleep(k_time_to_interrupt);
}

}  // namespace gpubuild::configure
