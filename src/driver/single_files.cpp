#include "single_files.hpp"

#include "gpubuild/base/os/file.hpp"
#include "gpubuild/builddir/directory.hpp"
#include "gpubuild/model/cmake/build_graph.hpp"
#include "gpubuild/model/cmake/listfile.hpp"
#include "gpubuild/model/cmake/ninja_order.hpp"
#include "named_files.hpp"

namespace gpubuild::driver {
namespace {

// A source that only seemed to include a header has cost a compile.
constexpr size_t k_most_includers_tried = 3;

bool compiles(const cmake::Edge& edge, const Path& source) {
  return makes_object(edge) && find_where(edge.inputs, [&](const Path& input) {
           return input.filename() == source.filename() && real_path(input) == real_path(source);
         });
}

// Make's file for one target knows nothing of the generators that others run first.
void add_make_runs(const Path& build_dir, const cmake::BuildGraph& graph, const cmake::Edge& edge,
                   ToolRuns& runs) {
  Words first{"-f", "CMakeFiles/Makefile2"};
  for (const std::string& folder : cmake::targets_before(build_dir, edge.target_folder)) {
    const auto is_compiled_there = [&](const cmake::Edge& other) {
      return other.target_folder == folder && makes_object(other);
    };
    if (!find_where(graph, is_compiled_there)) first.push_back(folder + "/all");
  }
  if (first.size() > 2) append_new(runs, first);
  const std::string file = edge.target_folder + "/build.make";
  if (edge.kind == cmake::Edge::Kind::compile)
    append_new(runs, {"-f", file, edge.target_folder + "/depend"});
  runs.push_back({"-f", file, cmake::name_in_graph(build_dir, edge.outputs[0])});
}

ToolRuns runs_to_compile(const Path& build_dir, const cmake::BuildGraph& graph,
                         const std::vector<Path>& sources) {
  ToolRuns runs;
  Words objects;
  for (const cmake::Edge& edge : graph) {
    if (!find_where(sources, [&](const Path& source) { return compiles(edge, source); })) continue;
    if (edge.target_folder.empty()) {
      append_new(objects, cmake::name_in_graph(build_dir, edge.outputs[0]));
    } else {
      add_make_runs(build_dir, graph, edge, runs);
    }
  }
  if (objects.empty()) return runs;
  const os::MappedFile manifest(build_dir / "build.ninja");
  if (const auto text = cmake::without_waiting_for_links(manifest.bytes(), objects)) {
    const Path file = builddir::state_folder(build_dir) / "files.ninja";
    write_file(file, *text);
    objects.insert(objects.begin(), {"-f", file.generic_string()});
  }
  runs.push_back(objects);
  return runs;
}

// The part of the graph that names the files, which is much quicker to read than all of it.
cmake::BuildGraph graph_around(const Path& build_dir, const std::vector<Path>& files) {
  Words mentions;
  for (const Path& file : files) {
    const std::string name = file.filename().string();
    mentions.push_back(name.substr(0, name.find_first_of(" $:")));  // Ninja escapes these
  }
  return cmake::read_build_graph(build_dir, {}, mentions);
}

Error not_compiled(const Path& file, const NamedFiles& named) {
  const std::string hint = "add the option that turns its target on, such as -c for a test";
  if (cmake::is_header(file)) {
    return failure(
        format("no source was found that includes {}, as the project is configured", file),
        "name such a source, or " + hint);
  }
  const std::vector<Path> others = named.namesakes(file);
  return failure(
      format("the project, as it is configured, does not compile {}", file),
      others.empty() ? hint : format("name {}, which it does compile; or {}", others[0], hint));
}

// A file that is compiled only as part of others.
struct Included {
  Path file;
  std::vector<Path> candidates;
};

}  // namespace

void compile_alone(const Path& build_dir, const std::vector<Path>& files,
                   const std::function<void(const ToolRuns&)>& build,
                   const std::function<void(const Notice&)>& tell) {
  cmake::BuildGraph graph = graph_around(build_dir, files);
  const auto is_compiled = [&](const Path& file) {
    return !cmake::is_header(file) &&
           find_where(graph, [&](const cmake::Edge& edge) { return compiles(edge, file); });
  };
  if (std::all_of(files.begin(), files.end(), is_compiled))
    return build(runs_to_compile(build_dir, graph, files));

  graph = cmake::read_build_graph(build_dir);
  const NamedFiles named(build_dir, graph);
  const auto note = [&](const std::string& text) { tell({Notice::Level::note, text}); };
  const auto shown = [](const Path& file) { return file.lexically_proximate(absolute_here(".")); };
  std::vector<Path> sources;
  std::vector<Included> included;
  for (const Path& name : files) {
    const Path file = named.locate(name);
    const std::vector<Path> own = named.sources_for(file);
    append(sources, own);
    if (own.empty()) {
      included.push_back({file, named.likely_includers(file)});
    } else if (own[0] != file) {
      note(format("compiling {}{}, generated from {}", shown(own[0]),
                  own.size() == 1 ? "" : " and " + counted(own.size() - 1, "more source"),
                  shown(file)));
    }
  }
  // Only its compile shows whether a source really includes a file.
  for (size_t round = 0; round == 0 || !included.empty(); ++round) {
    for (const auto& [file, candidates] : included) {
      if (round == std::min(candidates.size(), k_most_includers_tried))
        throw not_compiled(file, named);
      note(format("compiling {}, which {} {}{}", shown(candidates[round]),
                  round == 0 ? "includes" : "may include", shown(file),
                  round == 0 ? "" : format("; {} did not", shown(candidates[round - 1]))));
      sources.push_back(candidates[round]);
    }
    build(runs_to_compile(build_dir, graph, std::exchange(sources, {})));
    std::erase_if(included, [&](const Included& one) {
      return named.has_read(one.candidates[round], one.file);
    });
  }
}

}  // namespace gpubuild::driver
