#include "gpubuild/builddir/generators.hpp"

#include <set>

#include "folder_digests.hpp"
#include "gpubuild/builddir/ownership.hpp"
#include "gpubuild/builddir/records.hpp"
#include "ninja_log.hpp"

namespace gpubuild::builddir {
namespace {

constexpr std::string_view k_generators_record = "generators.json";
// In place of the fingerprint of what the outputs were made from.
const std::string k_not_known;
const std::string k_unfinished = "unfinished";

struct Generator {
  std::vector<Path> outputs;
  std::vector<Path> input_folders;
  std::string command;  // its digest
  std::string target;   // under Make
  bool writes_folder = false;

  std::string made_from;
  std::string log_line;  // Ninja's, from before the build
};

std::vector<Generator> read_generators(const Path& build_dir) {
  std::vector<Generator> all;
  read_state(build_dir, k_generators_record, [&](const Json& json) {
    for (const Json& one : json.at("generators")) {
      all.push_back({as_paths(one.at("outputs")), as_paths(one.at("input_folders")),
                     one.at("command"), one.at("target"), one.at("writes_folder"),
                     one.at("made_from"), one.at("log_line")});
    }
  });
  std::erase_if(all, [](const Generator& one) { return one.outputs.empty(); });
  return all;
}

void write_generators(const Path& build_dir, const std::vector<Generator>& all) {
  if (all.empty()) return remove_state(build_dir, k_generators_record);
  Json list = Json::array();
  for (const Generator& one : all) {
    list.push_back({{"outputs", as_words(one.outputs)},
                    {"input_folders", as_words(one.input_folders)},
                    {"command", one.command},
                    {"target", one.target},
                    {"writes_folder", one.writes_folder},
                    {"made_from", one.made_from},
                    {"log_line", one.log_line}});
  }
  write_state(build_dir, k_generators_record, {{"generators", list}});
}

template <typename List>
auto* generator_of(List& all, const Path& output) {
  return find_where(all, [&](const Generator& one) { return one.outputs[0] == output; });
}

// The launcher knows the output by its real folder.
std::string mark_name(const Path& output) {
  return "to-empty/" + digest((real_path(output.parent_path()) / output.filename()).string());
}

std::vector<Path> folders_named_by(const cmake::Edge& edge, const Path& source_dir,
                                   const Path& build_dir) {
  std::vector<Path> folders;
  for (const Words& words : simple_commands(edge.command)) {
    for (size_t at = 1; at < words.size() && words[0] != "cd"; ++at) {
      const std::string& word = words[at];
      const Path path = word.starts_with("--") ? split_once(word, "=").second : word;
      if (!path.is_absolute()) continue;
      const Path folder = absolute_from({}, path);
      if (folder != source_dir && is_within(folder, source_dir) && !is_within(folder, build_dir))
        append_new(folders, folder);
    }
  }
  return folders;
}

std::string command_digest(const cmake::Edge& edge) {
  std::string text;
  for (const Words& words : simple_commands(edge.command)) text += shell_join(words) + "\n";
  return digest(text);
}

std::string fingerprint_of(const Generator& generator, FolderDigests& digests) {
  std::string text = generator.command;
  for (const Path& folder : generator.input_folders) text += digests.of(folder, generator.outputs);
  return digest(text);
}

// For outputs that were made before gpubuild watched.
bool has_newer_input(const Generator& generator) {
  const auto made = os::times_of(generator.outputs[0]);
  const auto is_newer = [&](const Path& file) {
    const auto times = os::times_of(file);
    return times && times->modified > made->modified;
  };
  return made && find_where(generator.input_folders, [&](const Path& folder) {
           const std::vector<Path> files = input_files(folder, generator.outputs);
           return find_where(files, is_newer) != nullptr;
         });
}

bool is_outdated(const Generator& generator, const std::string& fingerprint) {
  return generator.made_from == k_not_known ? has_newer_input(generator)
                                            : generator.made_from != fingerprint;
}

}  // namespace

void find_generators(const Path& build_dir, const Path& source_dir, const cmake::BuildGraph& graph,
                     const std::vector<Maker>& makers) {
  std::set<Path> outputs;
  for (const cmake::Edge& edge : graph) {
    if (edge.kind == cmake::Edge::Kind::custom)
      outputs.insert(edge.outputs.begin(), edge.outputs.end());
  }
  const std::vector<Generator> known = read_generators(build_dir);
  std::vector<Generator> found;
  for (size_t at = 0; at < graph.size(); ++at) {
    const cmake::Edge& edge = graph[at];
    const bool is_plain = makers[at] == Maker::file_tools;
    if (edge.is_utility() || (makers[at] != Maker::any_command && !is_plain)) continue;
    Generator generator{
        edge.outputs,
        edge.inputs.empty() ? folders_named_by(edge, source_dir, build_dir) : edge.inputs,
        command_digest(edge), Path(edge.target_folder).stem().string()};
    std::erase_if(generator.input_folders, [&](const Path& input) {
      return !is_folder(input) || outputs.contains(input) || path_exists(input / "CMakeFiles");
    });
    // A command that only makes a folder, for others to fill, depends on nothing.
    const bool fills_folder = !is_plain || !edge.inputs.empty() || !generator.input_folders.empty();
    generator.writes_folder = fills_folder && find_where(edge.outputs, is_plain_folder);
    if (const Generator* earlier = generator_of(known, edge.outputs[0])) {
      generator.writes_folder = generator.writes_folder || earlier->writes_folder;
      const bool is_changed_unseen =
          earlier->made_from == k_not_known && earlier->command != generator.command;
      generator.made_from = is_changed_unseen ? k_unfinished : earlier->made_from;
      generator.log_line = earlier->log_line;
    }
    const bool is_generator = generator.writes_folder || !generator.input_folders.empty();
    if (is_generator && generator_of(found, edge.outputs[0]) == nullptr) found.push_back(generator);
  }
  write_generators(build_dir, found);
}

void discard_outputs(const Path& build_dir, const std::vector<Path>& outputs) {
  if (outputs.empty()) return;
  Remover remover(build_dir);
  const MadeFiles made(build_dir);
  outdate(build_dir, outputs);
  for (const Path& output : outputs) remover.remove_output(output, made);
  outdate(build_dir, outputs);  // a folder that stays has got a new time
}

void ready_generators(const Path& build_dir) {
  std::vector<Generator> all = read_generators(build_dir);
  if (all.empty()) return;
  FolderDigests digests(build_dir);
  bool has_changed = false;
  for (Generator& generator : all) {
    const std::string fingerprint = fingerprint_of(generator, digests);
    if (is_outdated(generator, fingerprint)) {
      discard_outputs(build_dir, generator.outputs);
      generator.log_line.clear();
    }
    has_changed |= std::exchange(generator.made_from, fingerprint) != fingerprint;
    const Path mark = state_folder(build_dir) / mark_name(generator.outputs[0]);
    if (generator.writes_folder && !path_exists(mark)) write_file(mark, "");
  }
  digests.save();
  if (has_changed) write_generators(build_dir, all);
}

std::vector<Path> empty_output_folders(const Path& build_dir, const Path& output) {
  const std::string mark = mark_name(output);
  if (!path_exists(state_folder(build_dir) / mark)) return {};
  remove_state(build_dir, mark);
  Remover remover(build_dir);
  const MadeFiles made(build_dir);
  std::vector<Path> left;
  for (const Generator& generator : read_generators(build_dir)) {
    if (mark_name(generator.outputs[0]) != mark) continue;
    for (const Path& one : generator.outputs) {
      if (is_plain_folder(one) && !remover.remove_output(one, made)) append(left, files_below(one));
    }
  }
  std::erase_if(left, [&](const Path& file) { return made.includes(file); });
  return left;
}

void settle_generators(const Path& build_dir, const BuildEnd& end) {
  std::vector<Generator> all = read_generators(build_dir);
  if (all.empty()) return;
  const TextMap log = read_ninja_log(build_dir);
  for (Generator& generator : all) {
    const std::string line = lookup(log, cmake::name_in_graph(build_dir, generator.outputs[0]));
    const bool has_started =
        generator.writes_folder &&
        !path_exists(state_folder(build_dir) / mark_name(generator.outputs[0]));
    const bool has_finished = end.has_succeeded || (!line.empty() && line != generator.log_line) ||
                              contains(end.finished_targets, generator.target);
    if (has_started && !has_finished) generator.made_from = k_unfinished;
    generator.log_line = line;
  }
  write_generators(build_dir, all);
}

bool takes_number(const cmake::Edge& edge, int number) {
  const std::string digits = std::to_string(number);
  if (edge.is_utility() || !has_text(edge.command, digits)) return false;
  const std::vector<Words> commands = simple_commands(edge.command);
  return find_where(commands, [&](const Words& words) {
    const Words pieces = split(join(words, " "), " =");
    return contains(pieces, digits) || contains(pieces, "-j" + digits);
  });
}

bool has_finished_command_taking(const Path& build_dir, int number) {
  const std::vector<Generator> generators = read_generators(build_dir);
  FolderDigests digests(build_dir);
  const cmake::BuildGraph graph = cmake::read_build_graph(build_dir);
  return find_where(graph, [&](const cmake::Edge& edge) {
    if (!takes_number(edge, number) ||
        !std::all_of(edge.outputs.begin(), edge.outputs.end(), path_exists))
      return false;
    const Generator* generator = generator_of(generators, edge.outputs[0]);
    return generator == nullptr || !is_outdated(*generator, fingerprint_of(*generator, digests));
  });
}

}  // namespace gpubuild::builddir
