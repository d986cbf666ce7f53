#include "gpubuild/tree/state.hpp"

#include "gpubuild/cmake/file_api.hpp"
#include "gpubuild/host/compilers.hpp"
#include "gpubuild/os/file.hpp"
#include "gpubuild/tree/unfinished.hpp"
#include "gpubuild/util/json.hpp"
#include "inputs.hpp"

namespace gpubuild::tree {
namespace {

constexpr int k_format = 1;
constexpr std::string_view k_configure_record = "configure.json";
constexpr std::string_view k_objects_record = "objects.json";
// In place of the stamp of a file that was saved while CMake ran.
const std::string k_edited = "edited";

struct Record {
  Fingerprints inputs;
  Fingerprints files;  // stamps by path
  Words variables;
  Words architectures;
  Words libraries;
  Words programs;
};

// A record of another format, or a damaged one, counts as none.
std::optional<Record> read_record(const Path& build_dir, std::string_view name) {
  const Json json = read_json(state_folder(build_dir) / name);
  try {
    if (json.at("format") != k_format) return std::nullopt;
    Record record{.variables = json.at("variables"),
                  .architectures = json.at("architectures"),
                  .libraries = json.at("libraries"),
                  .programs = json.at("programs")};
    for (const Json& pair : json.at("inputs")) record.inputs.emplace(pair.at(0), pair.at(1));
    for (const Json& pair : json.at("files")) record.files.emplace(pair.at(0), pair.at(1));
    return record;
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

void write_record(const Path& build_dir, std::string_view name, const Record& record) {
  const auto pairs = [](const Fingerprints& map) {
    Json list = Json::array();
    for (const auto& [key, value] : map) list.push_back(Json::array({key, value}));
    return list;
  };
  write_file(state_folder(build_dir) / name, json_line({{"format", k_format},
                                                        {"inputs", pairs(record.inputs)},
                                                        {"files", pairs(record.files)},
                                                        {"variables", record.variables},
                                                        {"architectures", record.architectures},
                                                        {"libraries", record.libraries},
                                                        {"programs", record.programs}}));
}

// What changed, in words; empty if nothing did.
std::string changes(const Record& record, const Fingerprints& now) {
  constexpr size_t k_most_named = 3;
  Words changed;
  for (const auto& entry : overlaid(record.inputs, now)) {
    if (lookup(record.inputs, entry.first) != lookup(now, entry.first))
      changed.push_back(entry.first);
  }
  for (const auto& [file, stamp] : record.files) {
    if (changed.empty() && os::file_stamp(file) != stamp) changed.push_back(file);
  }
  if (changed.size() > k_most_named) {
    const size_t more = changed.size() - k_most_named;
    changed.resize(k_most_named);
    return format("{} and {} more changed", join(changed, ", "), more);
  }
  return changed.empty() ? "" : format("{} changed", join(changed, ", "));
}

Words as_words(const std::vector<Path>& paths) {
  Words words;
  for (const Path& path : paths) words.push_back(path.generic_string());
  return words;
}

Staleness assess_configuration(const settings::Settings& settings, const Environment& environment) {
  const Path& build_dir = settings.configuration.build_dir;
  if (settings.work.fresh) return {Reset::all, "--fresh"};
  const auto objects = read_record(build_dir, k_objects_record);
  if (!objects) {
    if (!path_exists(build_dir / "CMakeFiles")) return {Reset::cache, "first run"};
    return {Reset::objects, "gpubuild has not finished configuring this directory before"};
  }
  if (auto changed = changes(*objects, object_inputs(settings, environment)); !changed.empty()) {
    return {Reset::objects, changed + ", so everything is rebuilt"};
  }
  if (settings.work.reconfigure) return {Reset::cache, "--reconfigure"};
  const auto configured = read_record(build_dir, k_configure_record);
  if (!configured) return {Reset::cache, "the last configure did not finish"};
  auto changed =
      changes(*configured, configure_inputs(settings, environment, configured->variables));
  return {changed.empty() ? Reset::none : Reset::cache, changed};
}

}  // namespace

Staleness assess(const settings::Settings& settings, const Environment& environment) {
  Staleness staleness = assess_configuration(settings, environment);
  staleness.build_was_killed = path_exists(build_mark(settings.configuration.build_dir));
  return staleness;
}

void record_configure(const settings::Settings& settings, const Environment& environment,
                      std::filesystem::file_time_type started) {
  const Path& build_dir = settings.configuration.build_dir;
  cmake::Reply reply = cmake::read_reply(build_dir);

  // Objects of a compiler that is no longer chosen may be used again, so it stays on the list.
  Record objects = read_record(build_dir, k_objects_record).value_or(Record());
  objects.inputs = object_inputs(settings, environment);
  for (const Path& compiler : reply.compilers) {
    const Path file = host::behind_masquerade(compiler, environment);
    objects.files[file.generic_string()] = os::file_stamp(file);
  }
  write_record(build_dir, k_objects_record, objects);

  Record configured{.variables = variables_read_by(reply.inputs),
                    .architectures = settings.architectures.names(),
                    .libraries = as_words(reply.libraries),
                    .programs = as_words(reply.programs)};
  configured.inputs = configure_inputs(settings, environment, configured.variables);
  // A project that rewrites one of its inputs would look edited every time, so that counts once.
  const Path edit_marker = state_folder(build_dir) / k_edited;
  const bool was_edited = std::filesystem::remove(edit_marker);
  for (const Path& file : reply.inputs) {
    std::error_code ignored;
    const auto written = std::filesystem::last_write_time(file, ignored);
    const bool edited = !was_edited && !is_within(file, build_dir) && written > started &&
                        written < std::filesystem::file_time_type::clock::now();
    if (edited) write_file(edit_marker, "");
    configured.files[file.generic_string()] = edited ? k_edited : os::file_stamp(file);
  }
  // These change when someone else runs CMake here, or removes its output.
  for (const Path& file : {reply.index, build_dir / "CMakeCache.txt", build_dir / "build.ninja",
                           build_dir / "Makefile"}) {
    configured.files[file.generic_string()] = os::file_stamp(file);
  }
  write_record(build_dir, k_configure_record, configured);
}

void forget(const Path& build_dir, Reset reset) {
  remove_tree(state_folder(build_dir) / k_configure_record);
  if (reset >= Reset::objects) remove_tree(state_folder(build_dir) / k_objects_record);
}

std::optional<Configured> read_configured(const Path& build_dir) {
  const auto record = read_record(build_dir, k_configure_record);
  if (!record) return std::nullopt;
  return Configured{record->architectures,
                    {record->libraries.begin(), record->libraries.end()},
                    {record->programs.begin(), record->programs.end()}};
}

}  // namespace gpubuild::tree
