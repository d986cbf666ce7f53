#include "reads.hpp"

#include "gpubuild/builddir/contents.hpp"
#include "gpubuild/model/cmake/listfile.hpp"

namespace gpubuild::builddir {
namespace {

constexpr std::string_view k_between_names = " \t\r\n/\\\"'`<>()[]{},;:=|&$*";

bool overlaps(const auto& one, const auto& other) {
  return one.from <= other.until && one.until >= other.from;
}

std::string folder_with_slash(const std::string& file) {
  return file.substr(0, file.rfind('/') + 1);
}

}  // namespace

ReadFinder::ReadFinder(const Path& build_dir, const Outputs& outputs, const BuildEnd& end,
                       const std::vector<Writer>& writers, os::FileTime from)
    : m_build_dir(build_dir), m_end(end), m_writers(writers) {
  const bool is_for_make = !cmake::is_for_ninja(build_dir);
  const cmake::BuildGraph graph =
      cmake::read_build_graph(build_dir, read_state(build_dir)->build_type);
  for (const cmake::Edge& edge : graph) {
    if (is_for_make) {
      for (const Path& input : edge.inputs)
        m_listed_by_make.insert(folder_with_slash(input.generic_string()));
    }
    if (edge.kind == cmake::Edge::Kind::compile) continue;
    const std::string id = cmake::name_in_graph(build_dir, edge.outputs[0]);
    m_texts[id] = edge.command;
    for (const Path& input : edge.inputs) m_declared[id].insert(input.generic_string());
  }
  find_compiles(outputs, graph, from);
  for (const Writer& writer : writers) {
    if (writer.command->is_generator()) find_named(writer);
  }
  if (end.has_succeeded) return;
  if (end.compiles.empty()) m_unknown_from = from;
  for (const Run& run : end.compiles) m_unknown_from = std::min(m_unknown_from, run.from);
}

void ReadFinder::find_compiles(const Outputs& outputs, const cmake::BuildGraph& graph,
                               os::FileTime from) {
  std::map<std::string, Period> periods;
  for (const Run& run : m_end.compiles) periods[run.output] = {run.from, run.until};
  // A custom command with a depfile is as good as a compile.
  for (const Writer& writer : m_writers) {
    for (const std::string& name : writer.command->outputs)
      periods[name] = {writer.from, writer.until};
  }
  for (const std::string& name : outputs.objects) {
    if (!periods.contains(name) && is_changed_since(m_build_dir / name, from))
      periods[name] = {from, os::FileTime::max()};
  }
  const auto add = [&](const std::string& output, const std::string& file) {
    std::vector<Period>& known = m_compiles[file];
    if (const auto ran = periods.find(output); ran != periods.end()) known.push_back(ran->second);
  };
  const auto included = read_dependencies(m_build_dir, outputs.objects, cmake::Detail::whole);
  for (const auto& [output, indices] : included.of_output) {
    for (const uint32_t index : indices) {
      if (!is_within(included.files[index], m_build_dir)) add(output, included.files[index]);
    }
  }
  for (const cmake::Edge& edge : graph) {
    if (edge.kind != cmake::Edge::Kind::compile) continue;
    for (const Path& input : edge.inputs)
      add(cmake::name_in_graph(m_build_dir, edge.outputs[0]), input.generic_string());
  }

  std::vector<Period> nested_builds;
  for (const Writer& writer : m_writers) {
    if (writer.command->kind == Command::Kind::nested_build)
      nested_builds.push_back({writer.from, writer.until});
  }
  if (nested_builds.empty()) return;
  for (const std::string& file : files_read_by_nested_builds(m_build_dir))
    append(m_compiles[file], nested_builds);
}

// A short generator that parses a header must not make it an input of a long one beside it.
void ReadFinder::find_named(const Writer& generator) {
  std::set<std::string> opened;
  for (const os::ReadWatch::Batch& batch : m_end.reads.value()) {
    if (!overlaps(batch, generator)) continue;
    for (const std::string& name : batch.names) {
      if (m_compiles.contains(name)) opened.insert(name);
    }
  }
  if (!opened.empty()) take_named(*generator.command, opened, m_named[generator.command->id()]);
}

bool ReadFinder::declares(const Command& command, const std::string& name) const {
  const auto inputs = m_declared.find(command.id());
  const auto holds = [&](const std::string& place) { return lies_in(name, place); };
  return (inputs != m_declared.end() && inputs->second.contains(name)) ||
         find_where(command.depends_on, holds) || find_where(command.names, holds);
}

bool ReadFinder::may_be_input(const std::string& name, const Writer& generator) const {
  const Command& command = *generator.command;
  if (declares(command, name) || is_within(name, m_build_dir) || contains(Path(name), ".git"))
    return false;
  if (name.ends_with('/') || contains(command.reads, name)) return true;
  // What a generator writes among the sources would have it run for ever.
  return is_file(name) &&
         (!is_changed_since(name, generator.from) || last_change(name) > generator.until);
}

bool ReadFinder::is_compiled_during(const std::string& name,
                                    const os::ReadWatch::Batch& batch) const {
  const auto periods = m_compiles.find(name);
  if (periods == m_compiles.end()) return batch.until >= m_unknown_from && cmake::is_header(name);
  return batch.until >= m_unknown_from ||
         find_where(periods->second, [&](const Period& one) { return overlaps(one, batch); });
}

bool ReadFinder::is_declared_during(const std::string& name,
                                    const os::ReadWatch::Batch& batch) const {
  return find_where(m_writers, [&](const Writer& other) {
    if (!overlaps(other, batch)) return false;
    const auto named = m_named.find(other.command->id());
    return declares(*other.command, name) ||
           (named != m_named.end() && named->second.contains(name));
  });
}

// A file that is taken may name further ones, as a header does.
void ReadFinder::take_named(const Command& command, std::set<std::string>& doubtful,
                            std::set<std::string>& inputs) const {
  constexpr size_t k_most_of_one_file = 1 << 20;
  constexpr size_t k_most_in_all = 32 << 20;
  const std::string line = lookup(m_texts, command.id());
  Words files = command.names;
  for (const std::string& word : split(line, " \t\r\n\"'=;")) {
    if (Path(word).is_absolute() && cmake::is_script(word)) files.push_back(word);
  }
  if (const auto declared = m_declared.find(command.id()); declared != m_declared.end())
    files.insert(files.end(), declared->second.begin(), declared->second.end());
  files.insert(files.end(), inputs.begin(), inputs.end());

  std::multimap<std::string, std::string> by_word;
  for (const std::string& name : doubtful) {
    const Words words = split(name, k_between_names);
    if (!words.empty()) by_word.emplace(words.back(), name);
  }
  const auto search = [&](const std::string& text) {
    for (const std::string& word : split(text, k_between_names)) {
      for (auto found = by_word.find(word); found != by_word.end(); found = by_word.find(word)) {
        files.push_back(found->second);
        inputs.insert(doubtful.extract(found->second));
        by_word.erase(found);
      }
    }
    return text.size();
  };
  size_t bytes = search(line);
  for (size_t at = 0; at < files.size() && !doubtful.empty() && bytes < k_most_in_all; ++at) {
    if (is_file(files[at])) bytes += search(read_file(files[at], k_most_of_one_file).value_or(""));
  }
}

ReadFinder::Reads ReadFinder::reads_of(const Writer& generator) const {
  constexpr std::chrono::minutes k_long_run(1);
  const bool is_long = generator.until - generator.from > k_long_run;
  const Command& command = *generator.command;
  Reads reads;
  std::set<std::string>& inputs = reads.inputs;
  std::set<std::string> doubtful;
  std::set<std::string> of_others;  // that other commands declare
  for (const os::ReadWatch::Batch& batch : m_end.reads.value()) {
    if (!overlaps(batch, generator)) continue;
    for (const std::string& name : batch.names) {
      if (inputs.contains(name)) continue;
      const bool is_own =
          name.ends_with('/') ||
          (command.has_script_above(name) && !cmake::is_source(name) && !m_compiles.contains(name));
      const bool is_declared = !is_own && is_declared_during(name, batch);
      if (is_declared) of_others.insert(name);
      const bool is_compiled =
          is_compiled_during(name, batch) || (is_long && m_compiles.contains(name));
      (is_declared || is_compiled ? doubtful : inputs).insert(name);
    }
  }
  const auto is_no_input = [&](const std::string& name) { return !may_be_input(name, generator); };
  std::erase_if(inputs, is_no_input);
  std::erase_if(doubtful, is_no_input);

  for (const std::string& name : doubtful) {
    if (is_long && m_compiles.contains(name)) continue;
    const std::string folder = folder_with_slash(name);
    // Python lists its script's folder for any import.
    const auto is_beside = [&](const std::string& one) { return folder_with_slash(one) == folder; };
    const bool is_listed = inputs.contains(folder) && !of_others.contains(name) &&
                           !m_listed_by_make.contains(folder) &&
                           !find_where(command.scripts, is_beside);
    if (is_listed || contains(command.reads, name)) inputs.insert(name);
  }
  std::erase_if(doubtful, [&](const std::string& name) { return inputs.contains(name); });
  if (!doubtful.empty()) take_named(command, doubtful, inputs);
  for (const std::string& name : command.reads) {
    if (doubtful.contains(name)) reads.dropped.push_back(name);
  }
  return reads;
}

}  // namespace gpubuild::builddir
