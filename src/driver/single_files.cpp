#include "single_files.hpp"

#include "gpubuild/base/error.hpp"
#include "gpubuild/base/os/file.hpp"
#include "gpubuild/builddir/directory.hpp"
#include "gpubuild/model/cmake/build_graph.hpp"
#include "gpubuild/model/cmake/listfile.hpp"
#include "gpubuild/model/cmake/ninja_order.hpp"

namespace gpubuild::driver {
namespace {

// FindCUDA and FindHIP compile through custom commands.
bool makes_object(const cmake::Edge& edge) {
  const Path extension = edge.outputs[0].extension();
  return edge.kind == cmake::Edge::Kind::compile ||
         (edge.kind == cmake::Edge::Kind::custom && (extension == ".o" || extension == ".obj"));
}

bool compiles(const cmake::Edge& edge, const Path& source) {
  return makes_object(edge) && find_where(edge.inputs, [&](const Path& input) {
           return input.filename() == source.filename() && real_path(input) == real_path(source);
         });
}

// Make's file for one target knows nothing of the generators that others run first.
void add_make_runs(const Path& build_dir, const cmake::BuildGraph& graph, const cmake::Edge& edge,
                   std::vector<Words>& runs) {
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

}  // namespace

std::vector<Words> runs_to_compile(const Path& build_dir, const std::vector<Path>& sources) {
  // Up to any character that Ninja escapes.
  Words mentions;
  for (const Path& source : sources) {
    const std::string name = source.filename().string();
    mentions.push_back(name.substr(0, name.find_first_of(" $:")));
  }
  const cmake::BuildGraph graph = cmake::read_build_graph(build_dir, {}, mentions);
  std::vector<Words> runs;
  Words objects;
  for (const Path& source : sources) {
    const auto is_its_edge = [&](const cmake::Edge& edge) { return compiles(edge, source); };
    if (!find_where(graph, is_its_edge)) {
      throw failure(format("the project, as it is configured, does not compile {}", source),
                    cmake::is_header(source)
                        ? "name a source that includes this header"
                        : "add the option that turns its target on, such as -c for a test");
    }
    for (const cmake::Edge& edge : graph) {
      if (!is_its_edge(edge)) continue;
      if (edge.target_folder.empty()) {
        append_new(objects, cmake::name_in_graph(build_dir, edge.outputs[0]));
      } else {
        add_make_runs(build_dir, graph, edge, runs);
      }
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

}  // namespace gpubuild::driver
