#include "gpubuild/compiler/miss.hpp"

#include "gpubuild/base/hash.hpp"

namespace gpubuild::compiler {
namespace {

// The names of what only the first list has.
Words only_in(const TextMap& list, const TextMap& other) {
  Words names;
  for (const auto& [digest, name] : list) {
    if (!other.contains(digest)) append_new(names, name);
  }
  return names;
}

// Each option is one text with its value. gpubuild's own are among them, as users type them.
Words flags_of(const Command& command, const Compile& compile) {
  using enum Meaning;
  Words flags = flatten(command.arguments, [](const Argument& argument) {
    const bool counts =
        !is_about_depfile(argument) && argument.meaning != output && argument.meaning != source;
    return counts ? Words{join(argument.words, " ")} : Words();
  });
  append(flags, flags_from_environment(command.kind, compile.environment));
  if (compile.identity.maps_roots) flags.emplace_back("--portable-paths");
  if (!compile.slice_of.empty()) flags.push_back("--slice-of=" + join(compile.slice_of, ","));
  for (std::string& flag : flags) flag = compile.roots.marked(flag);
  return flags;
}

Sketch sketch_of(const Compile& compile, const Step& whole, const Words& flags, Cache& cache) {
  Sketch sketch{.roots = compile.roots.place(), .manifest_key = cache.manifest_key_of(whole)};
  const Identity& identity = compile.identity;
  const auto add_compiler = [&](const std::string& name, const JobList& list) {
    const Step programs{.behind = {{name}, {list.program}, {list.jobs.at(0)[0]}}};
    sketch.programs[cache.digest_of_jobs(programs)] = name;
  };
  add_compiler(compile.command.compiler[0], identity.list);
  if (!identity.host_list.jobs.empty())
    add_compiler(identity.host_list.program, identity.host_list);
  for (const std::string& flag : flags) sketch.flags.insert(sketch_of_flag(flag));
  const Words variables =
      variables_for_key(compile.environment, compile.roots, Preprocessing::included);
  for (size_t at = 1; at < variables.size(); at += 2)
    sketch.variables[strong_digest(variables[at - 1] + "=" + variables[at])] = variables[at - 1];
  return sketch;
}

// The files that differ from those of the manifest's nearest entry; nothing if it has no entry.
std::optional<Words> differing_files(const std::string& manifest_key, Cache& cache) {
  std::optional<Words> fewest;
  for (const ManifestEntry& entry : cache.manifests().earlier(manifest_key)) {
    Words files = cache.reader().differences(entry.inputs);
    if (!fewest || files.size() < fewest->size()) fewest = std::move(files);
  }
  return fewest;
}

// Explains a miss where an earlier command was the same, except perhaps for its checkout.
Reason<Cause> explain_by_files(const Sketch& earlier, const Sketch& now, const Compile& compile,
                               const Reads& reads, Cache& cache) {
  auto files = differing_files(now.manifest_key, cache);
  const bool has_manifest = files.has_value();
  if (!has_manifest) files = differing_files(earlier.manifest_key, cache);
  Words names;
  for (const std::string& file : files.value_or(Words()))
    names.push_back(absolute_here(file).generic_string() + (file.ends_with('/') ? "/" : ""));
  // A generated header often names the commit or the checkout, whether or not the code uses that.
  const bool has_edit = find_where(
      names, [&](const std::string& name) { return !is_within(name, compile.build_dir); });
  if (earlier.roots != now.roots && !has_edit && (!has_manifest || reads.depends_on_place))
    return {compile.identity.maps_roots ? Cause::layout : Cause::path};
  if (!names.empty()) return {Cause::file, names};
  if (earlier.manifest_key == now.manifest_key)
    return {has_manifest ? Cause::evicted : Cause::file};
  return {Cause::flag};
}

}  // namespace

std::string pack_sketch(const Sketch& sketch) {
  return pack({pack_map(sketch.programs), pack_map(sketch.flags), pack_map(sketch.variables),
               sketch.roots, sketch.manifest_key});
}

std::optional<Sketch> unpack_sketch(std::string_view bytes) {
  const Words record = unpacked(bytes);
  if (record.size() != 5) return std::nullopt;
  return Sketch{unpacked_map<TextMap>(record[0]), unpacked_map<TextMap>(record[1]),
                unpacked_map<TextMap>(record[2]), record[3], record[4]};
}

std::pair<std::string, std::string> sketch_of_flag(std::string_view flag) {
  return {strong_digest(flag), std::string(flag.substr(0, flag.find_first_of("= ")))};
}

std::optional<Reason<Cause>> difference(const Sketch& earlier, const Sketch& now,
                                        const Words& flags) {
  if (const Words names = only_in(now.programs, earlier.programs); !names.empty())
    return Reason<Cause>{Cause::compiler, names};

  Words changed;
  for (const std::string& flag : flags) {
    if (!earlier.flags.contains(sketch_of_flag(flag).first)) append_new(changed, flag);
  }
  const Words added = only_in(now.flags, earlier.flags);
  for (const std::string& name : only_in(earlier.flags, now.flags)) {
    const bool has_others =
        find_where(now.flags, [&](const auto& one) { return one.second == name; });
    if (!contains(added, name)) changed.push_back((has_others ? "one less " : "without ") + name);
  }
  if (!changed.empty()) return Reason<Cause>{Cause::flag, changed};

  changed = only_in(now.variables, earlier.variables);
  for (const std::string& name : only_in(earlier.variables, now.variables))
    append_new(changed, name);
  return changed.empty() ? std::nullopt : std::optional(Reason<Cause>{Cause::variable, changed});
}

Reason<Cause> explain_miss(const Command& given, const Compile& compile, const Step& whole,
                           const Reads& reads, Cache& cache) {
  if (reads.depends_on_time) return {Cause::time};
  constexpr size_t k_most_sketches = 4;
  const Words flags = flags_of(given, compile);
  const Sketch now = sketch_of(compile, whole, flags, cache);
  const auto marked = [&](const Path& file) {
    return compile.roots.marked(absolute_here(file).generic_string());
  };
  const std::string key = strong_digest(
      pack({"sketches", compile.project, marked(given.flags.source), marked(given.flags.output)}));
  Words sketches = cache.store().get(key).value_or(Words());

  std::optional<Sketch> same;
  Reason<Cause> cause{Cause::never_seen};
  for (const std::string& packed : sketches) {
    const auto earlier = unpack_sketch(packed);
    if (!earlier) continue;
    const auto found = difference(*earlier, now, flags);
    if (!found && (!same || earlier->roots == now.roots)) same = earlier;
    const bool is_nearer =
        found && (cause.kind == Cause::never_seen ||
                  (found->kind == cause.kind && found->names.size() < cause.names.size()));
    if (is_nearer) cause = *found;
  }
  // A cache that was cleared has lost its sketches too, but this machine remembers the manifest.
  if (sketches.empty() && !cache.manifests().earlier(now.manifest_key).empty()) same = now;
  if (same) cause = explain_by_files(*same, now, compile, reads, cache);
  for (std::string& name : cause.names) name = compile.roots.unmarked(name);

  if (const std::string packed = pack_sketch(now); !contains(sketches, packed)) {
    sketches.insert(sketches.begin(), packed);
    sketches.resize(std::min(sketches.size(), k_most_sketches));
    cache.store().put(key, sketches);
  }
  return cause;
}

}  // namespace gpubuild::compiler
