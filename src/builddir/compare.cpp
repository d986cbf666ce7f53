#include "gpubuild/builddir/compare.hpp"

#include "gpubuild/builddir/fingerprints.hpp"
#include "gpubuild/model/cmake/listfile.hpp"

namespace gpubuild::builddir {
namespace {

using Change = FileChange::Kind;

Reset reset_for(Input kind) {
  if (kind == Input::layout) return Reset::layout;
  if (kind <= Input::compilers_variable) return Reset::compiles;
  if (kind == Input::linkers_variable) return Reset::links;
  return kind == Input::architectures ? Reset::nested : Reset::cache;
}

// The keys that differ, the one with the largest reset first. None for a directory without
// fingerprints.
Words changed_keys(const TextMap& last, const TextMap& now) {
  Words keys;
  for (const auto& entry : last.empty() ? TextMap() : overlaid(last, now)) {
    if (lookup(last, entry.first) != lookup(now, entry.first)) keys.push_back(entry.first);
  }
  std::stable_sort(keys.begin(), keys.end(),
                   [](const auto& a, const auto& b) { return kind_of(a) < kind_of(b); });
  return keys;
}

std::string describe_keys(const Words& keys) {
  constexpr size_t k_most_named = 3;
  const Reset reset = reset_for(kind_of(keys[0]));
  Words names;
  for (const std::string& key : keys) {
    // What follows from a graver change is left unsaid.
    const Reset least = reset >= Reset::links ? Reset::links : Reset::cache;
    if (key == keys[0] || (reset_for(kind_of(key)) >= least && kind_of(key) < Input::request))
      append_new(names, describe_input(key));
  }
  return format("{} changed{}", first_few(names, k_most_named),
                reset > Reset::links    ? ", so everything is rebuilt"
                : reset == Reset::links ? ", so everything is linked again"
                                        : "");
}

bool is_presets_input(const FileChange& change, const Present& now) {
  return change.kind != Change::touched && find_where(now.presets_inputs, [&](const auto& input) {
           return lies_in(change.path, input);
         });
}

enum class Effect { none, comments, commands };

Effect effect_on_cmake(const FileChange& change, const State& last, const Present& now) {
  const ConfigureInputs& inputs = last.inputs;
  const auto script = inputs.scripts.find(change.path);
  // A glob, or an if(EXISTS), may see any name.
  if (change.kind == Change::added || change.kind == Change::removed) return Effect::commands;
  if (change.kind == Change::touched) {
    // A touched CMake file needs a configure, or the build tool would run CMake by itself, with the
    // old cache.
    const bool looks_new =
        script != inputs.scripts.end() && change.times.modified > last.configured_at;
    return looks_new ? Effect::comments : Effect::none;
  }
  if (is_presets_input(change, now)) return Effect::commands;
  if (script != inputs.scripts.end()) {
    const bool is_same =
        !script->second.empty() && script->second == lookup(now.scripts, change.path);
    return is_same ? Effect::comments : Effect::commands;
  }
  const bool may_be_read =
      !inputs.are_files_known && change.is_in_sources && !cmake::is_source(change.path);
  return may_be_read || inputs.files.contains(change.path) ? Effect::commands : Effect::none;
}

// Empty if no file asks for a configure.
std::string reason_in_files(const State& last, const Present& now, Effect& gravest) {
  const Differences& differences = now.differences;
  std::string reason;
  for (const FileChange& change : differences.files) {
    const Effect effect = effect_on_cmake(change, last, now);
    if (effect <= gravest) continue;
    gravest = effect;
    reason = format("{} {}", change.path,
                    change.kind == Change::added     ? "is new"
                    : change.kind == Change::removed ? "is gone"
                                                     : "changed");
  }
  if (gravest == Effect::commands) return reason;
  const bool has_new_commit = differences.commit && last.inputs.may_read_commit;
  if (differences.search_folders.empty() && !has_new_commit) return reason;
  gravest = Effect::commands;
  return has_new_commit ? "the commit changed, or whether the checkout is dirty"
                        : format("the files in {} changed", differences.search_folders[0]);
}

void decide_on_configure(const State& last, const Present& now, Actions& actions) {
  const Words keys = changed_keys(last.fingerprints, now.fingerprints);
  const bool only_cmake_ran = keys == Words{key_for(Input::generated)};
  Effect effect = Effect::none;
  const std::string in_files = reason_in_files(last, now, effect);
  actions.reset = keys.empty() ? Reset::cache : reset_for(kind_of(keys[0]));
  actions.is_deliberate =
      actions.reset < Reset::links && now.differences.search_folders.empty() &&
      !find_where(keys, [&](const std::string& key) { return !now.deliberate_keys.contains(key); });

  if (now.reconfigure && actions.reset < Reset::links) {
    actions.reason = "--reconfigure";
  } else if (!last.pending.empty() && actions.reset < Reset::links) {
    actions.reason = last.pending;
  } else if (!keys.empty() && !only_cmake_ran) {
    actions.reason = describe_keys(keys);
  } else if (!in_files.empty()) {
    actions.reason = in_files;
    actions.only_comments =
        effect == Effect::comments && keys.empty() && now.differences.include_names.empty();
  } else if (!last.configured) {
    actions.reason = "first run";
  } else if (only_cmake_ran) {
    actions.reason = "CMake has run here without gpubuild, or its files are gone";
    actions.only_cmake_ran = true;
  } else if (!last.configured->objection.empty() && now.checks_targets) {
    // The objection's cause may have gone in a way that no snapshot shows.
    actions.reason = "the last configure did not give what was asked for";
  } else if (!last.snapshot.sources.empty() && !last.snapshot.has_hidden_folders) {
    // Those releases did not record which folders the globs list.
    actions.reason = "an earlier release configured this directory";
  } else if (!last.snapshot.sources.empty() && !last.inputs.are_globs_known) {
    actions.reason = "the last configure did not show where the project's globs look";
  } else {
    actions.reset = Reset::none;
  }
}

// Finds the edits that the build tool cannot see. A file's change time dates its edit, unless it
// was moved in with its folder; then the edit counts as made now.
void decide_on_compiles(const State& last, const Present& now, Actions& actions) {
  constexpr std::chrono::seconds k_time_to_save(1);
  const Differences& differences = now.differences;
  actions.names.insert(differences.include_names.begin(), differences.include_names.end());
  for (const FileChange& change : differences.files) {
    if (change.kind == Change::touched) continue;
    if (change.kind != Change::edited) actions.names.insert(Path(change.path).filename().string());
    const auto [modified, changed] = change.times;
    const os::FileTime since =
        changed + k_time_to_save > last.taken_at ? changed + k_time_to_save : now.time;
    if (change.kind == Change::edited &&
        (modified <= last.built_at || modified + 2 * k_time_to_save < since)) {
      actions.backdated[change.path] = since;
    }
  }
}

bool may_read(const Command& command, const FileChange& change, const State& last) {
  const auto holds = [&](const std::string& place) {
    return lies_in(change.path, place) || lies_in(place, change.path);
  };
  const std::string folder = change.path.substr(0, change.path.rfind('/') + 1);
  const auto is_read = [&](const std::string& name) { return lies_in(name, change.path); };
  if (find_where(command.depends_on, holds) || find_where(command.names, holds) ||
      find_where(command.reads, is_read))
    return true;
  const bool is_listed = change.kind != Change::edited && contains(command.reads, folder);
  if (!command.has_script_above(change.path)) return is_listed;
  // Python does not open a module that it has compiled before. It lists its script's folder for
  // any import, so there a new source is no sign of an input.
  const bool is_data = !cmake::is_source(change.path) && !cmake::is_header(change.path) &&
                       !last.inputs.scripts.contains(change.path);
  const auto is_beside = [&](const Path& script) {
    return script.parent_path() == Path(change.path).parent_path();
  };
  return change.path.ends_with(".py") || (is_data && !command.are_reads_known) ||
         (is_listed && (is_data || !find_where(command.scripts, is_beside)));
}

void decide_on_commands(const State& last, const Present& now, const std::vector<Command>& commands,
                        Actions& actions) {
  const Differences& differences = now.differences;
  const std::string inputs = key_for(Input::presets_inputs);
  const bool has_new_inputs =
      (last.fingerprints.contains(inputs) &&
       last.fingerprints.at(inputs) != lookup(now.fingerprints, inputs)) ||
      find_where(differences.files, [&](const auto& one) { return is_presets_input(one, now); });
  for (const Command& command : commands) {
    if (has_new_inputs && command.is_generator()) actions.restart.insert(command.id());
    if (has_new_inputs && command.installs_packages) actions.rerun.insert(command.id());
    if (!command.is_generator() && command.kind != Command::Kind::nested_build) continue;
    if (differences.commit && command.runs_git) actions.rerun.insert(command.id());
    for (const std::string& folder : differences.search_folders) {
      // In a walked folder, only a log or the like has come or gone.
      if (contains(command.reads, folder + "/") && !last.snapshot.sources.contains(folder))
        actions.rerun.insert(command.id());
    }
    for (const FileChange& change : differences.files) {
      if (change.kind == Change::touched || !may_read(command, change, last)) continue;
      // No generator is expected to remove what it made from an input that is gone.
      const bool is_gone = change.kind == Change::removed && command.is_generator();
      (is_gone ? actions.restart : actions.rerun).insert(command.id());
    }
  }
}

}  // namespace

const Words& names_for(Reset /*reset*/) {
  static const Words k_names = split("none cache nested links compiles layout all");
  return k_names;
}

Actions compare(const State& last, const Present& now, const std::vector<Command>& commands) {
  if (now.fresh) return {Reset::all, "--fresh"};
  Actions actions;
  decide_on_configure(last, now, actions);
  decide_on_compiles(last, now, actions);
  decide_on_commands(last, now, commands, actions);
  return actions;
}

}  // namespace gpubuild::builddir
