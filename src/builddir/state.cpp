#include "gpubuild/builddir/state.hpp"

#include "gpubuild/base/os/file.hpp"
#include "gpubuild/builddir/checks.hpp"
#include "gpubuild/builddir/headers.hpp"
#include "gpubuild/builddir/outputs.hpp"
#include "gpubuild/builddir/records.hpp"
#include "gpubuild/builddir/unfinished.hpp"
#include "gpubuild/compiler/compile.hpp"
#include "gpubuild/model/cmake/listfile.hpp"
#include "gpubuild/model/cmake/side_effects.hpp"
#include "gpubuild/model/gpu/target.hpp"
#include "gpubuild/model/host/toolchain.hpp"
#include "inputs.hpp"

namespace gpubuild::builddir {
namespace {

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
  std::string requested;
  Words variants;
  bool has_custom_objects = false;
  Words objection;  // its message, hint and place
  std::string commit;
  bool has_gpu_code = true;
  Fingerprints wrappers;  // by path: of what the compilers that are wrappers say they run
  Fingerprints scripts;   // by path: of the CMake files without their comments
};

std::optional<Record> read_record(const Path& build_dir, std::string_view name) {
  Record record;
  const bool is_there = read_state(build_dir, name, [&](const Json& json) {
    record = {.inputs = pairs_from(json.at("inputs")),
              .files = pairs_from(json.at("files")),
              .variables = json.at("variables"),
              .architectures = json.at("architectures"),
              .libraries = json.at("libraries"),
              .programs = json.at("programs"),
              .requested = json.value("wishes", ""),
              .variants = json.value("variants", Words()),
              .has_custom_objects = json.value("has_custom_objects", false),
              .objection = json.value("objection", Words()),
              .commit = json.value("commit", ""),
              .has_gpu_code = json.value("has_gpu_code", true)};
    if (json.contains("wrappers")) record.wrappers = pairs_from(json.at("wrappers"));
    if (json.contains("scripts")) record.scripts = pairs_from(json.at("scripts"));
  });
  return is_there ? std::optional(std::move(record)) : std::nullopt;
}

void write_record(const Path& build_dir, std::string_view name, const Record& record) {
  write_state(build_dir, name,
              {{"inputs", as_pairs(record.inputs)},
               {"files", as_pairs(record.files)},
               {"variables", record.variables},
               {"architectures", record.architectures},
               {"libraries", record.libraries},
               {"programs", record.programs},
               {"wishes", record.requested},
               {"variants", record.variants},
               {"has_custom_objects", record.has_custom_objects},
               {"objection", record.objection},
               {"commit", record.commit},
               {"has_gpu_code", record.has_gpu_code},
               {"wrappers", as_pairs(record.wrappers)},
               {"scripts", as_pairs(record.scripts)}});
}

struct Changes {
  Words inputs;
  Words files;

  bool empty() const { return inputs.empty() && files.empty(); }
  std::string describe() const {
    constexpr size_t k_most_named = 3;
    return format("{} changed", inputs.empty() ? files[0] : first_few(inputs, k_most_named));
  }
};

Changes changes(const Record& record, const Fingerprints& now) {
  Changes changed;
  for (const auto& entry : overlaid(record.inputs, now)) {
    if (lookup(record.inputs, entry.first) != lookup(now, entry.first))
      changed.inputs.push_back(entry.first);
  }
  // It explains the variables that follow from it.
  std::stable_partition(changed.inputs.begin(), changed.inputs.end(),
                        [](const std::string& name) { return name == k_list_input; });
  for (const auto& [file, stamp] : record.files) {
    if (os::file_stamp(file) != stamp) changed.files.push_back(file);
  }
  return changed;
}

std::string script_digest(const Path& file) {
  return digest(cmake::without_comments(read_file(file).value_or("")));
}

// The same variables may have passed for a run that asked for less.
std::string describe_wishes(const settings::Settings& settings) {
  const project::Requested& requested = settings.request.requested;
  return format("gpu {}, tests {}, targets {}", requested.gpu, requested.tests,
                join(gpu::target_names(requested.targets), " "));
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
          .has_custom_objects = has_custom_objects(reply)};
}

std::vector<Path> generated_files(const Path& build_dir) {
  return {build_dir / "CMakeCache.txt", build_dir / "build.ninja", build_dir / "Makefile"};
}

// These change when someone else runs CMake here, or removes its output.
void add_cmakes_outputs(Record& record, const Path& build_dir, const cmake::Reply& reply) {
  std::vector<Path> files = generated_files(build_dir);
  files.push_back(reply.index);
  for (const Path& file : files) record.files[file.generic_string()] = os::file_stamp(file);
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
  for (const Path& file : files_named_by(configuration)) parts.push_back(os::file_stamp(file));
  return digest(join(parts, "\n"));
}

bool is_pasted_and_current(const settings::Settings& settings, const Environment& environment) {
  const auto pasted = read_record(settings.configuration.build_dir, k_pasted_record);
  return pasted &&
         changes(*pasted, pasted_inputs(plan_fingerprint(settings), environment, pasted->variables))
             .empty();
}

// Without a record, CMake's cache is all that tells how the directory is laid out.
Staleness assess_unrecorded(const settings::Configuration& configuration) {
  const Path& build_dir = configuration.build_dir;
  if (!path_exists(build_dir / "CMakeFiles")) return {Reset::cache, "first run"};
  const TextMap cache = cmake::read_cache(build_dir);
  const bool fits = lookup(cache, "CMAKE_GENERATOR") == configuration.generator.name &&
                    lookup(cache, "CMAKE_CACHEFILE_DIR") == build_dir &&
                    lookup(cache, "CMAKE_HOME_DIRECTORY") == configuration.source_dir;
  return {.reset = fits ? Reset::compiles : Reset::objects,
          .reason = "gpubuild has not finished configuring this directory before",
          .is_deliberate = false};
}

// Empty for a compiler that is no wrapper. ROCm's own is known by the toolchain behind it.
std::string wrapper_digest(const std::string& compiler, const settings::Settings& settings,
                           const Environment& environment) {
  if (compiler::kind_by_name(compiler) == compiler::CompilerKind::hipcc) return {};
  return compilers_digest({compiler}, ".cpp",
                          overlaid(environment, settings.configuration.environment_changes()),
                          compiler::Ask::wrappers_only);
}

Staleness assess_objects(const Changes& changed) {
  Reset reset = changed.files.empty() ? Reset::links : Reset::compiles;
  for (const std::string& input : changed.inputs) reset = std::max(reset, reset_for(input));
  return {.reset = reset,
          .reason = format("{}, so everything is {}", changed.describe(),
                           reset == Reset::links ? "linked again" : "rebuilt"),
          .is_deliberate = false};
}

Staleness assess_cache(const Record& configured, const settings::Settings& settings,
                       const Environment& environment) {
  const settings::Work& work = settings.work;
  const Changes changed =
      changes(configured, configure_inputs(settings, environment, configured.variables));
  const auto is_accidental = [&](const std::string& name) {
    return !is_deliberate(name, settings);
  };
  const auto is_cmakes_output = [&](const std::string& file) {
    return is_within(file, settings.configuration.build_dir / ".cmake") ||
           contains(generated_files(settings.configuration.build_dir), file);
  };
  const auto has_other_commands = [&](const std::string& file) {
    return lookup(configured.scripts, file) != script_digest(file);
  };
  Staleness staleness{
      .reset = contains(changed.inputs, k_list_input) ? Reset::nested : Reset::cache,
      .is_deliberate = !find_where(changed.inputs, is_accidental)};
  const bool wishes_differ = configured.requested != describe_wishes(settings);
  if (work.reconfigure) {
    staleness.reason = "--reconfigure";
  } else if (!changed.empty() && changed.inputs.empty() && !wishes_differ &&
             std::all_of(changed.files.begin(), changed.files.end(), is_cmakes_output)) {
    staleness.reason = "CMake has run here without gpubuild, or its files are gone";
    staleness.only_cmake_ran = true;
  } else if (!changed.empty()) {
    staleness.reason = changed.describe();
    staleness.only_comments =
        changed.inputs.empty() && !wishes_differ && !find_where(changed.files, has_other_commands);
  } else if (wishes_differ) {
    staleness.reason = "what is asked for changed";
  } else if (!configured.objection.empty() && work.checks_targets) {
    // Its cause may be one that is not tracked, such as a package that was missing.
    staleness.reason = "the last configure did not give what was asked for";
  } else if (!work.package_formats.empty() &&
             configured.commit != commit_digest(settings.configuration.source_dir)) {
    staleness.reason = "the commit changed, and a package may name it";
  } else {
    return {};
  }
  return staleness;
}

Staleness assess_configuration(const settings::Settings& settings, const Environment& environment) {
  const Path& build_dir = settings.configuration.build_dir;
  if (settings.work.fresh) return {Reset::all, "--fresh"};
  if (is_pasted_and_current(settings, environment)) {
    return settings.work.reconfigure ? Staleness{Reset::cache, "--reconfigure"}
                                     : Staleness{.was_pasted = true};
  }
  const auto objects = read_record(build_dir, k_objects_record);
  if (!objects) return assess_unrecorded(settings.configuration);
  Changes changed = changes(*objects, object_inputs(settings, environment));
  for (const auto& [wrapper, known] : objects->wrappers) {
    if (changed.files.empty() && wrapper_digest(wrapper, settings, environment) != known)
      changed.files.push_back("the compiler behind " + wrapper);
  }
  if (!changed.empty()) return assess_objects(changed);
  const auto configured = read_record(build_dir, k_configure_record);
  if (configured) return assess_cache(*configured, settings, environment);
  return {Reset::nested,
          settings.work.reconfigure ? "--reconfigure" : "the last configure did not finish"};
}

// The files that CMake read, and those that it does not know it depends on.
void add_input_files(Record& record, const settings::Configuration& configuration,
                     const cmake::Reply& reply, std::filesystem::file_time_type started) {
  const Path& build_dir = configuration.build_dir;
  std::vector<Path> data = cmake::side_effects_of(reply.inputs, configuration.source_dir).read;
  append(data, headers_read_by_checks(build_dir));
  std::vector<Path> files = files_named_by(configuration);
  append(files, reply.inputs);
  append(files, data);
  // A project that rewrites one of its inputs would look edited every time, so that counts once.
  const bool was_edited = path_exists(state_folder(build_dir) / k_edited);
  remove_state(build_dir, k_edited);
  for (const Path& file : files) {
    std::error_code ignored;
    const auto written = std::filesystem::last_write_time(file, ignored);
    const bool edited = !was_edited && !is_within(file, build_dir) && written > started &&
                        written < std::filesystem::file_time_type::clock::now();
    if (edited) write_file(state_folder(build_dir) / k_edited, "");
    record.files[file.generic_string()] = edited ? k_edited : os::file_stamp(file);
    if (!edited && cmake::is_script(file) && is_within(file, configuration.source_dir) &&
        !contains(data, file)) {
      record.scripts[file.generic_string()] = script_digest(file);
    }
  }
}

// The preset's inputs are also those of every custom command.
cmake::BuildGraph survey(const settings::Configuration& configuration, const cmake::Reply& reply) {
  const Path file = state_folder(configuration.build_dir) / "presets-inputs";
  const std::string now = "1 " + presets_inputs_digest(configuration, true);
  cmake::BuildGraph graph = survey_outputs(configuration.build_dir, configuration.source_dir,
                                           reply.inputs, read_file(file).value_or(now) != now);
  write_file(file, now);
  return graph;
}

}  // namespace

Staleness assess(const settings::Settings& settings, const Environment& environment) {
  if (settings.work.only_tests) return {};
  Staleness staleness = assess_configuration(settings, environment);
  staleness.build_was_killed =
      path_exists(state_folder(settings.configuration.build_dir) / k_make_mark);
  if (staleness.reset != Reset::none) staleness.fingerprint = plan_fingerprint(settings);
  return staleness;
}

void record_configure(const settings::Settings& settings, project::Fitted fitted,
                      const Environment& environment, std::filesystem::file_time_type started) {
  const Path& build_dir = settings.configuration.build_dir;
  const cmake::Reply& reply = fitted.answer.reply;
  const int jobs = settings.kept_jobs.value_or(settings.jobs);
  const cmake::BuildGraph graph = survey(settings.configuration, reply);
  const auto takes_jobs = [&](const cmake::Edge& edge) { return takes_number(edge, jobs); };
  fitted.findings.jobs = find_where(graph, takes_jobs) ? std::optional(jobs) : std::nullopt;
  project::write_findings(settings::findings_file(build_dir), fitted.findings);

  // Objects of a compiler that is no longer chosen may be used again, so it stays on the list.
  Record objects = read_record(build_dir, k_objects_record).value_or(Record());
  objects.inputs = object_inputs(settings, environment);
  for (const Path& compiler : reply.compilers) {
    const Path file = host::behind_masquerade(compiler, environment);
    objects.files[file.generic_string()] = os::file_stamp(file);
    if (std::string known = wrapper_digest(compiler.generic_string(), settings, environment);
        !known.empty())
      objects.wrappers[compiler.generic_string()] = std::move(known);
  }
  write_record(build_dir, k_objects_record, objects);

  Record configured = record_of(reply);
  configured.architectures = expected_architectures(settings, fitted);
  configured.requested = describe_wishes(settings);
  configured.has_gpu_code = !fitted.answer.compiles.empty();
  configured.variants = added_variants(settings.architectures.targets, fitted.targets);
  if (const auto& error = fitted.objection)
    configured.objection = {error->what(), error->hint(), error->place()};
  configured.inputs = configure_inputs(settings, environment, configured.variables);
  configured.commit = commit_digest(settings.configuration.source_dir);
  add_input_files(configured, settings.configuration, reply, started);
  add_cmakes_outputs(configured, build_dir, reply);
  write_record(build_dir, k_configure_record, configured);
  remove_state(build_dir, k_pasted_record);
}

void record_pasted_configure(const Path& build_dir, const std::string& build_type,
                             const std::string& fingerprint, const Environment& environment) {
  const cmake::Reply reply = cmake::read_reply(build_dir, build_type);
  // A CMake that fails writes its cache, and leaves the reply of an earlier one.
  const Path cache = build_dir / "CMakeCache.txt";
  if (reply.index.empty() || !is_file(cache) ||
      std::filesystem::last_write_time(reply.index) < std::filesystem::last_write_time(cache))
    return;
  settle_headers(build_dir, owner_of(build_dir).source_dir, reply.inputs);
  survey_outputs(build_dir, owner_of(build_dir).source_dir, reply.inputs, false);
  Record pasted = record_of(reply);
  pasted.inputs = pasted_inputs(fingerprint, environment, pasted.variables);
  for (const auto* files : {&reply.inputs, &reply.compilers}) {
    for (const Path& file : *files) pasted.files[file.generic_string()] = os::file_stamp(file);
  }
  add_cmakes_outputs(pasted, build_dir, reply);
  write_record(build_dir, k_pasted_record, pasted);
}

void forget(const Path& build_dir, Reset reset) {
  remove_state(build_dir, k_configure_record);
  remove_state(build_dir, k_pasted_record);
  if (reset >= Reset::objects) return remove_state(build_dir, k_objects_record);
  auto objects = reset >= Reset::links ? read_record(build_dir, k_objects_record) : std::nullopt;
  if (!objects) return;
  objects->inputs[unfinished_input(reset)] = "unfinished";
  if (reset == Reset::compiles) objects->files.clear();
  write_record(build_dir, k_objects_record, *objects);
}

bool is_cache_as_recorded(const Path& build_dir) {
  const Path cache = build_dir / "CMakeCache.txt";
  const auto record = read_record(build_dir, k_configure_record);
  return record && lookup(record->files, cache.generic_string()) == os::file_stamp(cache);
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
  configured.has_gpu_code = record->has_gpu_code;
  if (const Words& parts = record->objection; parts.size() == 3)
    configured.objection = Error(k_exit_failed, parts[0], parts[1], parts[2]);
  return configured;
}

}  // namespace gpubuild::builddir
