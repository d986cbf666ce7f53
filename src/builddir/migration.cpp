#include "migration.hpp"

#include "gpubuild/base/record.hpp"
#include "gpubuild/builddir/fingerprints.hpp"
#include "gpubuild/builddir/remover.hpp"

namespace gpubuild::builddir {
namespace {

// A record that is damaged gives what stands before the damage.
void read_old(const Path& file, const std::function<void(const Json&)>& read) {
  const Json json = read_json(file);
  try {
    if (json.is_object() && json.value("format", 1) == 1) read(json);
  } catch (const Json::exception&) {
    return;
  }
}

TextMap old_pairs(const Json& list) {
  TextMap map;
  for (const Json& pair : list) map.emplace(pair.at(0), pair.at(1));
  return map;
}

// Format 1 knows an input by the words of its message. The values are the same.
std::string key_of_old_input(const std::string& words) {
  static const TextMap k_keys{{"the generator", key_for(Input::layout, "generator")},
                              {"the source directory", key_for(Input::layout, "source directory")},
                              {"the build directory's place", key_for(Input::layout, "place")},
                              {"the backend", key_for(Input::toolchain, "backend")},
                              {"the GPU toolchain", key_for(Input::toolchain, "GPU toolchain")}};
  if (k_keys.contains(words)) return k_keys.at(words);
  const std::string variable(split_once(words, "the environment variable ").second);
  // Any other input stands for a reset that was interrupted, and has to be done again.
  return variable.empty() ? key_for(Input::toolchain, "toolchain")
                          : key_for_tool_variable(variable);
}

void migrate_configure(const Path& folder, State& state) {
  read_old(folder / "objects.json", [&](const Json& json) {
    for (const auto& [words, value] : old_pairs(json.at("inputs")))
      state.fingerprints[key_of_old_input(words)] = value;
    for (const auto& [compiler, stamp] : old_pairs(json.at("files"))) {
      state.inputs.compilers.push_back(compiler);
      state.fingerprints[key_for(Input::compiler, compiler)] = stamp;
    }
    state.pending = "an earlier release of gpubuild configured this directory";
  });
  for (const char* name : {"pasted.json", "configure.json"}) {
    read_old(folder / name, [&](const Json& json) {
      Configured& configured = state.configured.emplace(from_record<Configured>(json));
      const auto paths = [&](const Words& names) {
        return std::vector<Path>(names.begin(), names.end());
      };
      configured.libraries = paths(json.at("libraries"));
      configured.programs = paths(json.at("programs"));
      const std::string list = lookup(old_pairs(json.at("inputs")), "the architecture list");
      if (!list.empty()) state.fingerprints[key_for(Input::architectures)] = list;
      const Path cache = folder.parent_path() / "CMakeCache.txt";
      if (lookup(old_pairs(json.at("files")), cache.generic_string()) == os::file_stamp(cache))
        state.cache_as_left = settable_digests(folder.parent_path());
    });
  }
  read_old(folder / "findings.json",
           [&](const Json& json) { state.findings = from_record<project::Findings>(json); });
  read_old(folder / "cache-as-left.json",
           [&](const Json& json) { state.cache_as_left = old_pairs(json.at("digests")); });
}

}  // namespace

Words old_records(const Path& build_dir) {
  static const Words k_names = split(
      "objects.json configure.json pasted.json findings.json built.json made.json generators.json "
      "headers.json folders.json cache-as-left.json by-hand.json member.json members.json "
      "installing.json built-commands.json presets-inputs staged packaged started settled edited "
      "to-empty");
  Words names;
  for (const Path& file : list_folder(state_folder(build_dir))) {
    const std::string name = file.filename().string();
    if (contains(k_names, name) || name.starts_with("installed-")) names.push_back(name);
  }
  return names;
}

State migrated_state(const Path& build_dir) {
  const Path folder = state_folder(build_dir);
  State state;
  if (old_records(build_dir).empty()) return state;
  migrate_configure(folder, state);
  read_old(folder / "built.json",
           [&](const Json& json) { state.built = from_record<Built>(json); });
  read_old(folder / "member.json",
           [&](const Json& json) { state.member = from_record<MemberState>(json); });
  read_old(folder / "members.json", [&](const Json& json) { state.members = json.at("names"); });
  if (const auto times = os::times_of(folder / k_log_file)) state.built_at = times->modified;
  read_old(build_dir / "manifest.json", [&](const Json& json) {
    if (!json.contains("built_architectures")) return;  // the project's own
    for (const Json& package : json.at("packages")) state.packages.push_back(package.at("file"));
    for (const char* name : {"manifest.json", "SHA256SUMS"})
      state.reports[name] = os::content_digest(build_dir / name);
  });
  if (path_exists(folder / k_test_log_file) || path_exists(build_dir / "Testing"))
    state.reports["test-results.xml"] = os::content_digest(build_dir / "test-results.xml");
  return state;
}

Outputs migrated_outputs(const Path& build_dir) {
  const Path folder = state_folder(build_dir);
  Outputs outputs;
  read_old(folder / "made.json",
           [&](const Json& json) { outputs.stamps = old_pairs(json.at("stamps")); });
  read_old(folder / "headers.json", [&](const Json& json) {
    for (const std::string name : json.at("headers"))
      outputs.configured[name] = {stamp_of(build_dir / name)};
  });
  for (const Path& file : glob(folder / "installed-*")) {
    Installed& installed = outputs.installed[file.stem().string().substr(sizeof "installed")];
    read_old(file, [&](const Json& json) { installed.stamps = old_pairs(json.at("stamps")); });
    if (file.extension() != ".txt") continue;
    // The first release kept a list of names, which it wrote after them.
    const auto listed = os::times_of(file);
    for (const std::string& name : split(read_file(file).value_or(""), "\n")) {
      const auto times = os::times_of(name);
      if (listed && times && times->modified <= listed->modified)
        installed.stamps[name] = stamp_of(name);
    }
  }
  return outputs;
}

}  // namespace gpubuild::builddir
