#include "gpubuild/builddir/update.hpp"

#include "gpubuild/builddir/builds.hpp"
#include "gpubuild/builddir/fingerprints.hpp"
#include "gpubuild/compiler/portable.hpp"
#include "gpubuild/model/cmake/listfile.hpp"
#include "invalidator.hpp"
#include "scope.hpp"

namespace gpubuild::builddir {
namespace {

const std::string k_unfinished = "the last configure did not finish";

Present present_for(const State& last, const Snapshot& snapshot, os::FileTime time) {
  Present now{time, last.fingerprints, differences(last.snapshot, snapshot)};
  for (const FileChange& change : now.differences.files) {
    if (!lookup(last.inputs.scripts, change.path).empty())
      now.scripts[change.path] = script_digest(change.path);
  }
  now.checks_targets = false;
  return now;
}

void carry_out(const Actions& actions, Invalidator& invalidator, const Outputs& outputs) {
  invalidator.reset(actions.reset);
  if (actions.reset >= Reset::layout) return;
  if (actions.reset < Reset::compiles)
    invalidator.recompile_users(actions.backdated, actions.names);
  if (!actions.restart.empty()) invalidator.restart(actions.restart);
  for (const Command& command : outputs.commands) {
    if (actions.rerun.contains(command.id())) invalidator.rerun(command);
  }
}

bool has_work(const Actions& actions) {
  return actions.reset > Reset::cache || !actions.backdated.empty() || !actions.names.empty() ||
         !actions.rerun.empty() || !actions.restart.empty();
}

// Without an earlier snapshot, only times tell whether a generator has seen its inputs.
void rerun_unwatched(const Path& build_dir, const Snapshot& snapshot, Invalidator& invalidator,
                     const Outputs& outputs) {
  for (const Command& command : outputs.commands) {
    const auto made = os::times_of(build_dir / command.id());
    for (const auto& [folder, listing] : snapshot.sources) {
      const auto holds = [&, &path = folder](const std::string& one) { return lies_in(path, one); };
      const auto is_newer = [&](const Entry& entry) {
        return entry.times.modified > made->modified;
      };
      if (made && command.is_generator() &&
          (find_where(command.depends_on, holds) || find_where(command.names, holds)) &&
          find_where(listing.entries, is_newer)) {
        invalidator.rerun(command);
      }
    }
  }
}

void remove_state_for(Reset reset, const Path& build_dir) {
  if (reset >= Reset::links) remove_state(build_dir, k_answers_folder);
  if (reset != Reset::all) return;
  for (const Path& entry : list_folder(state_folder(build_dir))) {
    const std::string name = entry.filename().string();
    if (name != k_lock_file && name != k_log_file && name != k_owner_file)
      remove_state(build_dir, name);
  }
}

// Without fingerprints, CMake's cache is all that tells how the directory is laid out. What a dry
// run's commands have made has gone through gpubuild's launcher, and stands.
void assess_unrecorded(const settings::Configuration& configuration, Actions& actions) {
  const Path& build_dir = configuration.build_dir;
  const TextMap cache = cmake::read_cache(build_dir);
  if (actions.reset == Reset::all || (cache.empty() && graph_stamp(build_dir).empty())) return;
  const bool fits = lookup(cache, "CMAKE_GENERATOR") == configuration.generator.name &&
                    lookup(cache, "CMAKE_CACHEFILE_DIR") == build_dir &&
                    lookup(cache, "CMAKE_HOME_DIRECTORY") == configuration.source_dir;
  const bool has_launchers = path_exists(state_folder(build_dir) / k_launchers_marker);
  actions.reset = !fits ? Reset::layout : has_launchers ? Reset::cache : Reset::compiles;
  actions.reason = "gpubuild has not configured this directory before";
  actions.is_deliberate = actions.only_comments = false;
}

void assess_context(const settings::Settings& settings, Actions& actions) {
  const Path& build_dir = settings.configuration.build_dir;
  const compiler::Context last = compiler::standing_context(build_dir);
  const compiler::Context now = context_for_objects(settings);
  const bool has_same_paths = last.has_portable_paths == now.has_portable_paths;
  if (actions.reset >= Reset::compiles || (has_same_paths && last.slice_of == now.slice_of)) return;
  const bool is_new = read_state(build_dir)->fingerprints.empty() && graph_stamp(build_dir).empty();
  if (is_new) return;
  actions.reset = Reset::compiles;
  actions.reason =
      format("{}, so everything is rebuilt",
             has_same_paths ? "--slice-of changed"
                            : "--portable-paths changed, or ccache's base_dir, which implies it");
  actions.is_deliberate = has_same_paths ? !now.slice_of.empty() : now.has_portable_paths;
  actions.only_comments = actions.only_cmake_ran = false;
}

void keep_context(const settings::Settings& settings) {
  const compiler::Context context = context_for_objects(settings);
  const Path file = compiler::context_file(context.build_dir);
  if (context.has_portable_paths || !context.slice_of.empty())
    return write_file(file, context_text(context));
  remove_state(context.build_dir, file.filename().string());
}

// Removes the files of commands that are gone from the graph, and of those whose text has changed.
// Returns whether a file has gone that CMake may be the one to write.
bool follow_new_graph(const Path& build_dir, const std::vector<Command>& earlier,
                      os::FileTime configure_started, Invalidator& invalidator, Outputs& outputs) {
  const std::set<std::string> declared = outputs.declared();
  std::map<std::string, const Command*> by_id;
  for (const Command& command : outputs.commands) by_id[command.id()] = &command;
  std::set<std::string> writers;
  for (const auto& [name, written] : outputs.generated)
    writers.insert(written.commands.begin(), written.commands.end());

  bool has_dropped_source = false;
  std::set<std::string> new_names = earlier.empty() ? std::set<std::string>() : declared;
  std::set<std::string> to_restart;
  for (const Command& old : earlier) {
    const auto now = by_id.find(old.id());
    const bool is_other = now == by_id.end() || now->second->digest != old.digest;
    if (is_other && (writers.contains(old.id()) ||
                     (old.is_generator() && is_plain_folder(build_dir / old.id()))))
      to_restart.insert(old.id());
    for (const std::string& name : old.kind == Command::Kind::download ? Words() : old.outputs) {
      new_names.erase(name);
      if (declared.contains(name) || !os::times_of(build_dir / name) ||
          last_change(build_dir / name) >= configure_started)
        continue;
      invalidator.discard(name);
      has_dropped_source = has_dropped_source || cmake::is_header(name) || cmake::is_source(name);
    }
  }
  if (!to_restart.empty()) invalidator.restart(to_restart);
  // A header that is newly generated may hide another.
  std::set<std::string> names;
  for (const Path name : new_names) {
    if (cmake::is_header(name)) names.insert(name.filename().string());
  }
  invalidator.recompile_users({}, names);
  return has_dropped_source || invalidator.has_moved_unknown();
}

}  // namespace

compiler::Context context_for_objects(const settings::Settings& settings) {
  compiler::Context context{.source_dir = settings.configuration.source_dir,
                            .build_dir = settings.configuration.build_dir,
                            .project = settings.request.project,
                            .has_portable_paths = settings.cache.has_portable_paths,
                            .stack_dir = settings.membership.stack_dir};
  // One AMD GPU's code does not depend on the others.
  for (const gpu::Target& target : settings.architectures.slice_of) {
    if (target.vendor == gpu::Vendor::nvidia) append_new(context.slice_of, target.processor + "0");
  }
  std::sort(context.slice_of.begin(), context.slice_of.end());
  for (const Path& folder : {context.source_dir, context.build_dir, context.stack_dir}) {
    if (!context.has_portable_paths || compiler::can_be_mapped(folder.generic_string())) continue;
    throw usage_error(format("compilers cannot map the name of {}", folder),
                      "use a folder without =, $, a quote or a backslash in its path")
        .at("--portable-paths");
  }
  return context;
}

Assessment assess(const settings::Settings& settings, const Environment& environment) {
  const settings::Configuration& configuration = settings.configuration;
  const settings::Work& work = settings.work;
  const auto last =
      work.fresh ? std::make_shared<const State>() : read_state(configuration.build_dir);
  Assessment assessment{.fingerprints = fingerprints_of(settings, last->inputs, environment),
                        .taken_at = os::file_clock_now()};
  const bool has_moved = last->snapshot.source_dir != configuration.source_dir;
  Snapshot scope;
  if (has_moved) widen_to_settings(configuration, configuration.install_dir(), scope);
  if (has_moved && !work.fresh && last->snapshot.sources.empty())
    widen_to_commands(configuration.build_dir, outputs_or_graph(configuration.build_dir).commands,
                      scope);
  // A file outside the sources may make a checkout dirty, which matters in what is shipped.
  const bool ships = work.install || !work.package_formats.empty();
  assessment.snapshot =
      take_snapshot(has_moved ? scope : last->snapshot,
                    ships && last->inputs.may_read_commit ? AskGit::always : AskGit::if_changed);

  Present now = present_for(*last, assessment.snapshot, assessment.taken_at);
  now.fingerprints = assessment.fingerprints;
  now.deliberate_keys = deliberate_keys(settings);
  now.presets_inputs = presets_inputs(configuration);
  now.fresh = work.fresh;
  now.reconfigure = work.reconfigure;
  now.checks_targets = work.checks_targets;
  const bool is_same =
      now.differences.empty() && now.fingerprints == last->fingerprints && !now.reconfigure;
  assessment.actions =
      compare(*last, now,
              is_same ? std::vector<Command>() : read_outputs(configuration.build_dir).commands);
  if (last->fingerprints.empty()) assess_unrecorded(configuration, assessment.actions);
  assess_context(settings, assessment.actions);
  return assessment;
}

void apply(const settings::Settings& settings, const Assessment& assessment, const Tell& tell) {
  const Path& build_dir = settings.configuration.build_dir;
  const Actions& actions = assessment.actions;
  const auto last = read_state(build_dir);
  const bool is_unwatched = last->snapshot.sources.empty() && !graph_stamp(build_dir).empty();
  if (actions.reset != Reset::all) catch_up(build_dir, tell);
  if (has_work(actions) || is_unwatched) {
    invalidate(build_dir, tell, [&](Invalidator& invalidator, Outputs& outputs) {
      carry_out(actions, invalidator, outputs);
      if (is_unwatched) rerun_unwatched(build_dir, assessment.snapshot, invalidator, outputs);
    });
  }
  remove_state_for(actions.reset, build_dir);
  if (actions.reset != Reset::none) keep_context(settings);
  if (actions.reset == Reset::none && !has_work(actions) && assessment.snapshot == last->snapshot)
    return;
  update_state(build_dir, [&](State& state) {
    // Catching up may have widened the snapshot since this one was taken.
    Snapshot snapshot = assessment.snapshot;
    if (actions.reset < Reset::compiles) snapshot.take_scope_from(state.snapshot);
    if (actions.reset >= Reset::compiles) snapshot.others.clear();
    state.snapshot = std::move(snapshot);
    state.taken_at = assessment.taken_at;
    state.fingerprints = assessment.fingerprints;
    if (actions.reset >= Reset::compiles) {
      state.inputs.compilers = state.inputs.wrappers = {};
      std::erase_if(state.fingerprints, [](const auto& entry) {
        return kind_of(entry.first) == Input::compiler || kind_of(entry.first) == Input::wrapper;
      });
    }
    state.ninja_log = os::file_stamp(cmake::ninja_log(build_dir));
    state.is_settled = false;
    state.build_type = settings.configuration.build_type;
    if (actions.reset == Reset::none) return;
    state.is_repeating = state.is_repeating && actions.reason == state.pending;
    state.pending = k_unfinished;
    state.configured.reset();
  });
  claim(build_dir, settings.configuration.source_dir);
}

void reset(const Path& build_dir, const Path& source_dir, Reset reset, const Tell& tell) {
  if (reset != Reset::all) catch_up(build_dir, tell);
  invalidate(build_dir, tell,
             [&](Invalidator& invalidator, Outputs&) { invalidator.reset(reset); });
  remove_state_for(reset, build_dir);
  update_state(build_dir, [&](State& state) {
    if (reset >= Reset::compiles) state.fingerprints.clear();
    if (state.pending.empty()) state.pending = "CMake has run here without gpubuild";
  });
  claim(build_dir, source_dir);
}

void refresh(const Path& build_dir, const Tell& tell) {
  catch_up(build_dir, tell);
  const auto last = read_state(build_dir);
  Snapshot scope = last->snapshot;
  scope.source_dir = owner_of(build_dir).source_dir;
  scope.left_out.insert(build_dir.generic_string());
  const os::FileTime time = os::file_clock_now();
  Snapshot snapshot;
  Actions actions;
  invalidate(build_dir, tell, [&](Invalidator& invalidator, Outputs& outputs) {
    if (outputs.graph != graph_stamp(build_dir)) {
      const auto graph = cmake::read_build_graph(build_dir, last->build_type);
      follow_new_graph(build_dir, reread_graph(build_dir, outputs, 0, graph), time, invalidator,
                       outputs);
    }
    widen_to_commands(build_dir, outputs.commands, scope);
    snapshot = take_snapshot(scope);
    actions = compare(*last, present_for(*last, snapshot, time), outputs.commands);
    // gpubuild does not watch a pasted build, so it cannot learn which files a generator no longer
    // writes. Generators therefore start without their files.
    for (const Command& command : outputs.commands) {
      if (command.is_generator() && actions.rerun.contains(command.id()))
        actions.restart.insert(command.id());
    }
    carry_out(actions, invalidator, outputs);
  });
  update_state(build_dir, [&](State& state) {
    state.snapshot = snapshot;
    state.taken_at = time;
    state.is_settled = false;
    if (actions.reset != Reset::none) state.pending = actions.reason;
  });
}

bool record_configure(const settings::Settings& settings, const cmake::Reply& reply,
                      ConfigureRecord record, const Environment& environment, const Tell& tell) {
  const settings::Configuration& configuration = settings.configuration;
  const Path& build_dir = configuration.build_dir;
  const int jobs = settings.kept_jobs.value_or(settings.jobs);
  const cmake::BuildGraph graph = cmake::read_build_graph(build_dir, configuration.build_type);
  State state = *read_state(build_dir);
  state.configured = record.configured;
  state.inputs = record.inputs;
  state.configured_at = os::file_clock_now();
  state.pending.clear();
  bool runs_again = false;
  invalidate(build_dir, tell, [&](Invalidator& invalidator, Outputs& outputs) {
    const std::vector<Command> earlier = reread_graph(build_dir, outputs, jobs, graph);
    runs_again = follow_new_graph(build_dir, earlier, record.started, invalidator, outputs);
    const auto takes_jobs = [](const Command& command) { return command.takes_jobs; };
    record.findings.jobs =
        find_where(outputs.commands, takes_jobs) ? std::optional(jobs) : std::nullopt;

    Snapshot scope = state.snapshot;
    scope.input_folders.clear();
    scope.search_folders.clear();
    widen_to_settings(configuration, record.configured.prefix, scope);
    widen_to_commands(build_dir, outputs.commands, scope);
    widen_to_configure(build_dir, reply, graph, record, scope);
    Snapshot snapshot = take_snapshot(scope);
    Present now = present_for(state, snapshot, os::file_clock_now());
    const Actions actions = compare(state, now, outputs.commands);
    carry_out(actions, invalidator, outputs);

    // A file that was saved meanwhile may not have been read. But a project that writes into its
    // sources would look edited every time, so that counts once.
    std::erase_if(now.differences.files,
                  [&](const FileChange& change) { return is_within(change.path, build_dir); });
    now.scripts.clear();
    const Actions late = compare(state, now, {});
    state.is_repeating = late.reset != Reset::none && !state.is_repeating;
    if (state.is_repeating) state.pending = late.reason;
    state.snapshot = std::move(snapshot);
    state.taken_at = now.time;
  });
  if (runs_again) state.pending = k_unfinished;
  state.ninja_log = os::file_stamp(cmake::ninja_log(build_dir));
  state.findings = record.findings;
  state.fingerprints = fingerprints_of(settings, state.inputs, environment);
  update_state(build_dir, [&](State& stored) { stored = std::move(state); });
  return !runs_again;
}

bool keeps_command_with_jobs(const Path& build_dir, const Actions& actions) {
  if (actions.reset >= Reset::compiles) return false;
  const auto log = cmake::read_ninja_log(build_dir);
  const bool is_for_ninja = cmake::is_for_ninja(build_dir);
  const auto is_made = [&](const std::string& name) {
    const auto times = os::times_of(build_dir / name);
    return times && (is_for_ninja ? log.contains(name) : times->modified != os::k_long_ago);
  };
  const Outputs outputs = outputs_or_graph(build_dir);
  return find_where(outputs.commands, [&](const Command& command) {
    return command.takes_jobs && !actions.rerun.contains(command.id()) &&
           !actions.restart.contains(command.id()) &&
           std::all_of(command.outputs.begin(), command.outputs.end(), is_made);
  });
}

std::set<Path> outputs_lost_by(Reset reset, const Path& build_dir) {
  Outputs outputs = outputs_or_graph(build_dir);
  Remover remover(build_dir, Remover::Mode::only_lists);
  Invalidator invalidator(remover, outputs);
  invalidator.reset(std::min(reset, Reset::compiles));
  std::set<Path> files;
  for (const auto& [folder, names] : invalidator.outdated()) {
    for (const std::string& name : names) {
      if (path_exists(folder / name)) files.insert(folder / name);
    }
  }
  return files;
}

}  // namespace gpubuild::builddir
