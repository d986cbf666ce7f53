#include "gpubuild/builddir/by_hand.hpp"

#include "gpubuild/builddir/records.hpp"
#include "gpubuild/builddir/remover.hpp"
#include "gpubuild/builddir/state.hpp"
#include "gpubuild/model/cmake/cache.hpp"

namespace gpubuild::builddir {
namespace {

constexpr std::string_view k_as_left_record = "cache-as-left.json";
constexpr std::string_view k_by_hand_record = "by-hand.json";
// For the user.
constexpr std::string_view k_earlier_cache = "CMakeCache-before.txt";

struct HandValues {
  TextMap changed;    // from what gpubuild's own configure had left
  TextMap uncertain;  // may as well be the project's defaults
};

HandValues read_hand_values(const Path& build_dir) {
  HandValues values;
  read_state(build_dir, k_by_hand_record, [&](const Json& json) {
    values = {pairs_from(json.at("changed")), pairs_from(json.at("uncertain"))};
  });
  return values;
}

bool can_be_set(const cmake::CacheEntry& entry) {
  return entry.type != "INTERNAL" && entry.type != "STATIC" && !entry.name.starts_with("GPUBUILD_");
}

// Most paths in a cache are the results of searches.
bool looks_chosen(const cmake::CacheEntry& entry) {
  return !entry.value.empty() && !has_text(entry.value, os::k_state_folder) &&
         (entry.is_setting() || entry.type == "UNINITIALIZED" ||
          has_text(entry.help, "specified on the command line") ||
          contains(Words{"CMAKE_INSTALL_PREFIX", "CMAKE_TOOLCHAIN_FILE"}, entry.name) ||
          entry.name.ends_with("_COMPILER"));
}

}  // namespace

void note_cache_as_left(const Path& build_dir) {
  TextMap digests;
  for (const cmake::CacheEntry& entry : cmake::read_cache_entries(build_dir)) {
    if (can_be_set(entry)) digests[entry.name] = digest(entry.value);
  }
  write_state(build_dir, k_as_left_record, {{"digests", as_pairs(digests)}});
}

void note_values_set_by_hand(const Path& build_dir) {
  TextMap as_left;
  const bool is_known = read_state(build_dir, k_as_left_record, [&](const Json& json) {
    as_left = pairs_from(json.at("digests"));
  });
  // A directory without this file is from a release that kept no such record.
  if (!is_known && !path_exists(state_folder(build_dir) / k_launcher_file) &&
      is_cache_as_recorded(build_dir)) {
    return;
  }
  HandValues values = read_hand_values(build_dir);
  bool has_any = false;
  for (const cmake::CacheEntry& entry : cmake::read_cache_entries(build_dir)) {
    const std::string earlier = lookup(as_left, entry.name);
    if (!can_be_set(entry) || earlier == digest(entry.value)) continue;
    const bool is_certain = !earlier.empty() || (is_known && entry.type == "UNINITIALIZED");
    if (!is_certain && !looks_chosen(entry)) continue;
    (is_certain ? values.changed : values.uncertain)[entry.name] = entry.value;
    has_any = true;
  }
  if (has_any) {
    write_file(state_folder(build_dir) / k_earlier_cache,
               read_file(build_dir / "CMakeCache.txt").value_or(""));
    write_state(build_dir, k_by_hand_record,
                {{"changed", as_pairs(values.changed)}, {"uncertain", as_pairs(values.uncertain)}});
  }
  remove_state(build_dir, k_as_left_record);
}

std::string take_lost_values(const settings::Configuration& configuration) {
  constexpr size_t k_most_named = 12;
  const Path& build_dir = configuration.build_dir;
  const HandValues values = read_hand_values(build_dir);
  remove_state(build_dir, k_by_hand_record);
  const TextMap cache = cmake::read_cache(build_dir);
  Words lost;
  for (const TextMap* some : {&values.changed, &values.uncertain}) {
    for (const auto& [name, value] : *some) {
      const settings::Variable* ours = find_named(configuration.variables, name);
      const bool was_replaced_on_purpose =
          some == &values.uncertain && ours != nullptr &&
          (ours->origin.strength == settings::Strength::command_line || ours->is_found);
      if (lookup(cache, name) != value && !was_replaced_on_purpose)
        lost.push_back(shell_quote(format("{}={}", name, value)));
    }
  }
  if (lost.empty()) return {};
  return format("CMake had been run here without gpubuild, and these values are not kept: {}\n"
                "  to keep one, pass it as in --cmake-darg {}; the earlier cache is {}",
                first_few(lost, k_most_named), lost[0], state_folder(build_dir) / k_earlier_cache);
}

}  // namespace gpubuild::builddir
