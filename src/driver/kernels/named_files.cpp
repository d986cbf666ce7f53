#include "named_files.hpp"

#include "gpubuild/base/error.hpp"
#include "gpubuild/base/units.hpp"
#include "gpubuild/builddir/contents.hpp"
#include "gpubuild/compiler/includes.hpp"
#include "gpubuild/model/cmake/cache.hpp"
#include "gpubuild/model/cmake/listfile.hpp"

namespace gpubuild::driver {
namespace {

constexpr size_t k_longest_scanned_text = 4 * k_mebibyte;

// Whether the last parts of `path` are those of `name`, after any ".." that leads it.
bool ends_with_name(const Path& path, const Path& name) {
  std::string tail = name.lexically_normal().generic_string();
  while (tail.starts_with("../")) tail.erase(0, 3);
  return path == name || path.generic_string().ends_with("/" + tail);
}

std::string bare_name(const Path& file) {
  return std::string(split_once(file.filename().string(), ".").first);
}

std::vector<Path> included_names(const Path& file) {
  const std::string text = read_file(file, k_longest_scanned_text).value_or("");
  std::vector<Path> names;
  for (const std::string_view directive : compiler::directives_in(text)) {
    const size_t open = directive.find_first_of("\"<");
    if (!trim(directive).starts_with("include") || open == std::string_view::npos) continue;
    const std::string_view rest = directive.substr(open + 1);
    names.emplace_back(rest.substr(0, rest.find_first_of("\">")));
  }
  return names;
}

}  // namespace

bool makes_object(const cmake::Edge& edge) {
  const Path extension = edge.outputs[0].extension();
  return edge.kind == cmake::Edge::Kind::compile ||
         (edge.kind == cmake::Edge::Kind::custom && (extension == ".o" || extension == ".obj"));
}

NamedFiles::NamedFiles(const Path& build_dir, const cmake::BuildGraph& graph)
    : m_build_dir(real_path(build_dir)) {
  for (const cmake::Edge& edge : graph) {
    if (makes_object(edge) && !edge.inputs.empty()) {
      const Path* source = find_where(edge.inputs, cmake::is_source);
      const Path file = real_path(source != nullptr ? *source : edge.inputs[0]);
      m_objects.try_emplace(file, cmake::name_in_graph(m_build_dir, edge.outputs[0]));
      if (is_within(file, m_build_dir)) m_generated.insert(file);
    } else if (edge.kind == cmake::Edge::Kind::custom) {
      for (const Path& input : edge.inputs) m_generators.emplace(real_path(input), &edge);
      for (const Path& output : edge.outputs) m_generated.insert(real_path(output));
    }
  }
}

Path NamedFiles::locate(const Path& name) const {
  for (const Path& file : {real_path(absolute_here(name)), absolute_from(m_build_dir, name)}) {
    if (is_file(file) || m_generated.contains(file)) return real_path(file);
  }
  Words found;
  for (const Path& file : m_generated) {
    if (ends_with_name(file, name)) found.push_back(file.generic_string());
  }
  if (found.size() == 1) return found[0];
  if (found.empty()) {
    throw usage_error(format("there is no file {}, and the build generates none of that name",
                             absolute_here(name)),
                      "name a source, from the working directory or the project's top folder")
        .at("--file");
  }
  throw usage_error(format("the build generates {} files named {}, such as {} and {}", found.size(),
                           name, found[0], found[1]),
                    "give more of the path")
      .at("--file");
}

std::set<Path> NamedFiles::with_generated(const Path& file) const {
  std::set<Path> all{file};
  for (std::vector<Path> pending{file}; !pending.empty();) {
    const auto [first, last] = m_generators.equal_range(pending.back());
    pending.pop_back();
    for (auto use = first; use != last; ++use) {
      for (const Path& output : use->second->outputs) {
        if (const auto [made, is_new] = all.insert(real_path(output)); is_new)
          pending.push_back(*made);
      }
    }
  }
  return all;
}

std::vector<Path> NamedFiles::sources_for(const Path& file) const {
  if (m_objects.contains(file)) return {file};
  std::vector<Path> sources;
  for (const Path& made : with_generated(file)) {
    if (m_objects.contains(made)) sources.push_back(made);
  }
  return sources;
}

std::map<Path, size_t> NamedFiles::recorded_reads(const Path& file) const {
  std::set<std::string> objects;
  for (const auto& [source, object] : m_objects) objects.insert(object);
  const cmake::Dependencies read =
      builddir::read_dependencies(m_build_dir, objects, cmake::Detail::whole);
  const std::set<Path> wanted = with_generated(file);
  std::vector<bool> is_wanted;
  is_wanted.reserve(read.files.size());
  for (const std::string& name : read.files) is_wanted.push_back(wanted.contains(real_path(name)));

  std::map<Path, size_t> counts;
  for (const auto& [source, object] : m_objects) {
    const auto record = read.of_output.find(object);
    if (record == read.of_output.end()) continue;
    const std::vector<uint32_t>& inputs = record->second;
    counts[source] = find_where(inputs, [&](uint32_t at) { return is_wanted[at]; }) != nullptr
                         ? inputs.size()
                         : 0;
  }
  return counts;
}

// The nearest first. Conditions and include paths are not considered, so this is only a hint.
std::vector<Path> NamedFiles::includers_by_text(const Path& file) const {
  const Path source_dir = lookup(cmake::read_cache(m_build_dir), "CMAKE_HOME_DIRECTORY");
  const auto has_sources = [](const Path& folder) {
    return !folder.filename().string().starts_with('.') && !path_exists(folder / "CMakeCache.txt");
  };
  std::set<Path> scanned = m_generated;
  for (const auto& [source, object] : m_objects) scanned.insert(source);
  for (const Path& own : files_below(real_path(source_dir), has_sources)) scanned.insert(own);

  struct Include {
    Path name;
    Path includer;
  };
  std::multimap<Path, Include> includes;  // by the last part of the name
  for (const Path& includer : scanned) {
    if (!cmake::is_header(includer) && !cmake::is_source(includer)) continue;
    for (const Path& name : included_names(includer))
      includes.emplace(name.filename(), Include{name, includer});
  }

  std::vector<Path> sources;
  std::set<Path> seen = with_generated(file);
  std::vector<Path> queue(seen.begin(), seen.end());
  for (size_t next = 0; next < queue.size(); ++next) {
    const auto [first, last] = includes.equal_range(queue[next].filename());
    for (auto use = first; use != last; ++use) {
      const auto& [name, includer] = use->second;
      if (!ends_with_name(queue[next], name) || !seen.insert(includer).second) continue;
      queue.push_back(includer);
      append(sources, sources_for(includer));
    }
  }
  return sources;
}

std::vector<Path> NamedFiles::likely_includers(const Path& file) const {
  const std::map<Path, size_t> reads = recorded_reads(file);
  std::vector<Path> sources;
  for (const auto& [source, count] : reads) {
    if (count > 0) sources.push_back(source);
  }
  // The one that reads the fewest files is likely to be the quickest.
  std::stable_sort(sources.begin(), sources.end(),
                   [&](const Path& a, const Path& b) { return reads.at(a) < reads.at(b); });
  std::set<Path> listed(sources.begin(), sources.end());
  for (const Path& source : includers_by_text(file)) {
    if (listed.insert(source).second) sources.push_back(source);
  }
  // A header's own source is the one that instantiates its templates.
  std::stable_partition(sources.begin(), sources.end(),
                        [&](const Path& source) { return bare_name(source) == bare_name(file); });
  return sources;
}

bool NamedFiles::has_read(const Path& source, const Path& file) const {
  const std::map<Path, size_t> reads = recorded_reads(file);
  return !reads.contains(source) || reads.at(source) > 0;
}

bool NamedFiles::is_among(const Path& file, const Words& files_read) const {
  const std::set<Path> wanted = with_generated(file);
  return files_read.empty() || find_where(files_read, [&](const std::string& name) {
           return wanted.contains(real_path(absolute_from(m_build_dir, name)));
         });
}

std::vector<Path> NamedFiles::namesakes(const Path& file) const {
  std::vector<Path> sources;
  for (const auto& [source, object] : m_objects) {
    if (bare_name(source) == bare_name(file)) sources.push_back(source);
  }
  return sources;
}

}  // namespace gpubuild::driver
