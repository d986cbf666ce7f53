#include "gpubuild/tree/state.hpp"

#include "gpubuild/gpu/coverage.hpp"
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
constexpr std::string_view k_pasted_record = "pasted.json";
// In place of the stamp of a file that was saved while CMake ran.
const std::string k_edited = "edited";

struct Record {
  Fingerprints inputs;
  Fingerprints files;  // stamps by path
  Words variables;
  Words architectures;
  Words libraries;
  Words programs;
  // Older records lack these.
  std::string wishes;
  Words variants;
  bool has_custom_objects = false;
  Words objection;  // its message, hint and place
  TextMap compiler_ids;
};

// A record of another format, or a damaged one, counts as none.
std::optional<Record> read_record(const Path& build_dir, std::string_view name) {
  const Json json = read_json(state_folder(build_dir) / name);
  // A static binary's first exception costs 2 ms, and most runs look for a record that is not
  // there.
  if (!json.is_object()) return std::nullopt;
  try {
    if (json.at("format") != k_format) return std::nullopt;
    Record record{.variables = json.at("variables"),
                  .architectures = json.at("architectures"),
                  .libraries = json.at("libraries"),
                  .programs = json.at("programs"),
                  .wishes = json.value("wishes", ""),
                  .variants = json.value("variants", Words()),
                  .has_custom_objects = json.value("has_custom_objects", false),
                  .objection = json.value("objection", Words())};
    if (json.contains("compiler_ids")) json.at("compiler_ids").get_to(record.compiler_ids);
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
  write_file(state_folder(build_dir) / name,
             json_line({{"format", k_format},
                        {"inputs", pairs(record.inputs)},
                        {"files", pairs(record.files)},
                        {"variables", record.variables},
                        {"architectures", record.architectures},
                        {"libraries", record.libraries},
                        {"programs", record.programs},
                        {"wishes", record.wishes},
                        {"variants", record.variants},
                        {"has_custom_objects", record.has_custom_objects},
                        {"objection", record.objection},
                        {"compiler_ids", record.compiler_ids}}));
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

// The same variables may have passed for a run that asked for less.
std::string describe_wishes(const settings::Settings& settings) {
  const project::Wishes& wishes = settings.goal.wishes;
  return format("gpu {}, tests {}, targets {}", wishes.gpu, wishes.tests,
                join(gpu::target_names(wishes.targets), " "));
}

// A fallback that the project did not take was never asked for.
Words expected_architectures(const settings::Settings& settings, const project::Fitted& fitted) {
  const gpu::Targets& offered = settings.architectures.targets;
  const bool was_taken = !fitted.targets.empty() && gpu::lacking(offered, fitted.targets).empty() &&
                         gpu::for_other_gpus(offered, fitted.targets).empty();
  return settings.architectures.is_open && !was_taken ? Words() : settings.architectures.names();
}

Words added_variants(const gpu::Targets& asked, gpu::Targets planned) {
  const gpu::Targets others = gpu::for_other_gpus(asked, planned);
  std::erase_if(planned,
                [&](const auto& one) { return contains(asked, one) || contains(others, one); });
  return gpu::target_names(planned);
}

bool has_custom_objects(const cmake::Reply& reply) {
  return find_where(reply.targets, [](const cmake::BuildTarget& target) {
    return find_where(target.generated, [](const Path& file) {
      return file.extension() == ".o" || file.extension() == ".obj";
    });
  });
}

// What a record takes from CMake's reply alone.
Record record_of(const cmake::Reply& reply) {
  using Kind = cmake::BuildTarget::Kind;
  return {.variables = variables_read_by(reply.inputs),
          .libraries = as_words(reply.artifacts(Kind::library)),
          .programs = as_words(reply.artifacts(Kind::program)),
          .has_custom_objects = has_custom_objects(reply),
          .compiler_ids = reply.compiler_ids};
}

// These change when someone else runs CMake here, or removes its output.
void add_cmakes_outputs(Record& record, const Path& build_dir, const cmake::Reply& reply) {
  for (const Path& file : {reply.index, build_dir / "CMakeCache.txt", build_dir / "build.ninja",
                           build_dir / "Makefile"}) {
    record.files[file.generic_string()] = os::file_stamp(file);
  }
}

std::string plan_fingerprint(const settings::Settings& settings) {
  const settings::Configuration& configuration = settings.configuration;
  Words parts{describe_wishes(settings),
              join(settings.architectures.names(), ";"),
              settings.toolchain.version,
              configuration.generator.name,
              configuration.source_dir.generic_string(),
              configuration.build_dir.generic_string(),
              toolchain_files_digest()};
  for (const auto* list : {&configuration.variables, &configuration.environment}) {
    for (const settings::Variable& variable : *list) parts.push_back(variable.argument());
  }
  append(parts, configuration.arguments);
  return digest(join(parts, "\n"));
}

bool is_pasted_and_current(const settings::Settings& settings, const Environment& environment) {
  const auto pasted = read_record(settings.configuration.build_dir, k_pasted_record);
  return pasted &&
         changes(*pasted, pasted_inputs(plan_fingerprint(settings), environment, pasted->variables))
             .empty();
}

Staleness assess_configuration(const settings::Settings& settings, const Environment& environment) {
  const Path& build_dir = settings.configuration.build_dir;
  if (settings.work.fresh) return {Reset::all, "--fresh"};
  if (is_pasted_and_current(settings, environment)) {
    return settings.work.reconfigure ? Staleness{Reset::cache, "--reconfigure"}
                                     : Staleness{.was_pasted = true};
  }
  const auto objects = read_record(build_dir, k_objects_record);
  if (!objects) {
    if (!path_exists(build_dir / "CMakeFiles")) return {Reset::cache, "first run"};
    return {Reset::objects, "gpubuild has not finished configuring this directory before"};
  }
  if (auto changed = changes(*objects, object_inputs(settings, environment)); !changed.empty()) {
    return {Reset::objects, changed + ", so everything is rebuilt"};
  }
  const auto configured = read_record(build_dir, k_configure_record);
  if (!configured) {
    return {Reset::nested,
            settings.work.reconfigure ? "--reconfigure" : "the last configure did not finish"};
  }
  const Fingerprints now = configure_inputs(settings, environment, configured->variables);
  const bool has_new_list = lookup(now, k_list_input) != lookup(configured->inputs, k_list_input);
  const Reset reset = has_new_list ? Reset::nested : Reset::cache;
  if (settings.work.reconfigure) return {reset, "--reconfigure"};
  std::string changed = changes(*configured, now);
  if (changed.empty() && configured->wishes != describe_wishes(settings))
    changed = "what is asked for changed";
  // Its cause may be one that is not tracked, such as a package that was missing.
  if (changed.empty() && !configured->objection.empty() && settings.work.checks_targets)
    changed = "the last configure did not give what was asked for";
  return {changed.empty() ? Reset::none : reset, changed};
}

}  // namespace

Staleness assess(const settings::Settings& settings, const Environment& environment) {
  Staleness staleness = assess_configuration(settings, environment);
  staleness.build_was_killed = path_exists(build_mark(settings.configuration.build_dir));
  if (staleness.reset != Reset::none) staleness.fingerprint = plan_fingerprint(settings);
  return staleness;
}

void record_configure(const settings::Settings& settings, const project::Fitted& fitted,
                      const Environment& environment, std::filesystem::file_time_type started) {
  const Path& build_dir = settings.configuration.build_dir;
  const cmake::Reply& reply = fitted.answer.reply;
  project::write_findings(settings::findings_file(build_dir), fitted.findings);

  // Objects of a compiler that is no longer chosen may be used again, so it stays on the list.
  Record objects = read_record(build_dir, k_objects_record).value_or(Record());
  objects.inputs = object_inputs(settings, environment);
  for (const Path& compiler : reply.compilers) {
    const Path file = host::behind_masquerade(compiler, environment);
    objects.files[file.generic_string()] = os::file_stamp(file);
  }
  write_record(build_dir, k_objects_record, objects);

  Record configured = record_of(reply);
  configured.architectures = expected_architectures(settings, fitted);
  configured.wishes = describe_wishes(settings);
  configured.variants = added_variants(settings.architectures.targets, fitted.targets);
  if (const auto& error = fitted.objection)
    configured.objection = {error->what(), error->hint(), error->place()};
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
  add_cmakes_outputs(configured, build_dir, reply);
  write_record(build_dir, k_configure_record, configured);
  remove_tree(state_folder(build_dir) / k_pasted_record);
}

void record_pasted_configure(const Path& build_dir, const std::string& build_type,
                             const std::string& fingerprint, const Environment& environment) {
  const cmake::Reply reply = cmake::read_reply(build_dir, build_type);
  // A CMake that fails writes its cache, and leaves the reply of an earlier one.
  const Path cache = build_dir / "CMakeCache.txt";
  if (reply.index.empty() || !is_file(cache) ||
      std::filesystem::last_write_time(reply.index) < std::filesystem::last_write_time(cache))
    return;
  Record pasted = record_of(reply);
  pasted.inputs = pasted_inputs(fingerprint, environment, pasted.variables);
  for (const auto* files : {&reply.inputs, &reply.compilers}) {
    for (const Path& file : *files) pasted.files[file.generic_string()] = os::file_stamp(file);
  }
  add_cmakes_outputs(pasted, build_dir, reply);
  write_record(build_dir, k_pasted_record, pasted);
}

void forget(const Path& build_dir, Reset reset) {
  remove_tree(state_folder(build_dir) / k_configure_record);
  remove_tree(state_folder(build_dir) / k_pasted_record);
  if (reset >= Reset::objects) remove_tree(state_folder(build_dir) / k_objects_record);
}

std::optional<Configured> read_configured(const Path& build_dir) {
  auto record = read_record(build_dir, k_configure_record);
  if (!record) record = read_record(build_dir, k_pasted_record);
  if (!record) return std::nullopt;
  Configured configured{record->architectures,
                        record->variants,
                        {record->libraries.begin(), record->libraries.end()},
                        {record->programs.begin(), record->programs.end()},
                        record->has_custom_objects};
  configured.compiler_ids = record->compiler_ids;
  if (const Words& parts = record->objection; parts.size() == 3)
    configured.objection = Error(k_exit_failed, parts[0], parts[1], parts[2]);
  return configured;
}

}  // namespace gpubuild::tree
