#include "gpubuild/builddir/outputs.hpp"

#include <set>

#include "gpubuild/builddir/loss.hpp"
#include "gpubuild/builddir/ownership.hpp"
#include "gpubuild/model/cmake/install_script.hpp"
#include "gpubuild/model/cmake/side_effects.hpp"
#include "ninja_log.hpp"

namespace gpubuild::builddir {
namespace {

// Files of the state folder, whose own times matter. The first stands while a build runs. The
// second holds the stamp that Ninja's log had when the records were last brought up to date.
constexpr std::string_view k_started = "started";
constexpr std::string_view k_settled = "settled";

bool is_settled(const Path& build_dir) {
  return read_file(state_folder(build_dir) / k_settled) == os::file_stamp(ninja_log(build_dir));
}

void settle(const Path& build_dir, const Path& source_dir, MadeFiles::Window window,
            const BuildEnd& end) {
  MadeFiles made(build_dir);
  if (!made.was_recorded()) {
    const cmake::BuildGraph graph = cmake::read_build_graph(build_dir);
    made.declare(graph, makers_of(graph));
    window.from = os::FileTime::min();
  }
  if (made.absorb(window)) {
    const cmake::BuildGraph graph = cmake::read_build_graph(build_dir);
    find_generators(build_dir, source_dir, graph, makers_of(graph));
  }
  settle_generators(build_dir, end);
  made.save();
  write_file(state_folder(build_dir) / k_settled, os::file_stamp(ninja_log(build_dir)));
}

// One that nothing would pick up stays, as it may be wanted again after the next change of options.
void remove_dropped_outputs(const Path& build_dir, const MadeFiles& made,
                            const cmake::BuildGraph& graph, const cmake::SideEffects& effects) {
  std::set<Path> living;
  std::set<Path> generators_folders;
  for (const cmake::Edge& edge : graph) {
    for (const Path& output : edge.outputs) {
      living.insert(output);
      if (edge.kind == cmake::Edge::Kind::custom) generators_folders.insert(output.parent_path());
    }
  }
  std::optional<cmake::InstallRules> rules;
  Remover remover(build_dir);
  for (const auto& [output, maker] : made.outputs()) {
    if (living.contains(output) || maker == Maker::download || maker == Maker::nested_build ||
        effects.writes_header(output)) {
      continue;
    }
    if (!rules) rules = cmake::read_install_rules(build_dir);
    const Path& file = output;
    const Path folder = file.parent_path();
    const bool is_installed_along =
        find_where(rules->whole_folders, [&](const Path& one) { return is_within(file, one); });
    const bool is_among_living =
        generators_folders.contains(folder) && !path_exists(folder / "CMakeFiles");
    if (cmake::is_header(file) || is_installed_along || is_among_living)
      remover.remove_output(file, made);
  }
}

}  // namespace

void catch_up(const Path& build_dir, const Path& source_dir) {
  if (path_exists(state_folder(build_dir) / k_started)) return end_build(build_dir, source_dir, {});
  if (is_settled(build_dir)) return;
  MadeFiles::Window window;
  const auto log = os::times_of(ninja_log(build_dir));
  const auto settled = os::times_of(state_folder(build_dir) / k_settled);
  const TextMap lines = read_ninja_log(build_dir);
  if (log) window.until = log->changed;
  if (settled) {
    window.from = settled->modified;
    window.has_run = [&](const Path& output) {
      return time_in(lookup(lines, cmake::name_in_graph(build_dir, output))) >= settled->modified;
    };
  }
  settle(build_dir, source_dir, window, {.has_succeeded = true});
}

cmake::BuildGraph survey_outputs(const Path& build_dir, const Path& source_dir,
                                 const std::vector<Path>& cmake_inputs, bool remakes_all) {
  cmake::BuildGraph graph = cmake::read_build_graph(build_dir);
  const std::vector<Maker> makers = makers_of(graph);
  MadeFiles made(build_dir);
  made.declare(graph, makers);
  if (!made.was_recorded()) made.absorb({});
  made.save();
  remove_dropped_outputs(build_dir, made, graph, cmake::side_effects_of(cmake_inputs, source_dir));
  find_generators(build_dir, source_dir, graph, makers);

  std::vector<Path> outputs;
  for (size_t at = 0; remakes_all && at < graph.size(); ++at) {
    const cmake::Edge& edge = graph[at];
    const bool installs_packages = makers[at] == Maker::download && has_text(edge.command, "pip");
    if (makers[at] == Maker::any_command || makers[at] == Maker::file_tools || installs_packages)
      append(outputs, edge.outputs);
  }
  std::erase_if(outputs, [&](const Path& file) { return !is_within(file, build_dir); });
  discard_outputs(build_dir, outputs);
  return graph;
}

void begin_build(const Path& build_dir, const Path& source_dir) {
  catch_up(build_dir, source_dir);
  ready_generators(build_dir);
  remove_state(build_dir, k_built_commands);
  write_file(state_folder(build_dir) / k_started, "");
}

void end_build(const Path& build_dir, const Path& source_dir, const BuildEnd& end) {
  const auto started = os::times_of(state_folder(build_dir) / k_started);
  const bool ninja_was_idle =
      end.has_succeeded && path_exists(ninja_log(build_dir)) && is_settled(build_dir);
  if (started && !ninja_was_idle) settle(build_dir, source_dir, {started->modified}, end);
  remove_state(build_dir, k_started);
}

}  // namespace gpubuild::builddir
