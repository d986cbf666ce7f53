#include "discard.hpp"

#include "gpubuild/builddir/ownership.hpp"
#include "gpubuild/model/cmake/cache.hpp"
#include "gpubuild/model/cmake/project.hpp"
#include "ninja_log.hpp"

namespace gpubuild::builddir {
namespace {

using Choice = std::function<bool(Maker, const Path& output)>;

// FetchContent downloads through a build of its own, which compiles nothing.
bool is_downloader(const Path& folder) {
  return folder.filename().string().ends_with("-subbuild");
}

// Also one whose cache has been removed.
bool is_build(const Path& folder) {
  return path_exists(folder / "CMakeFiles/cmake.check_cache");
}

void add_builds_below(const Path& folder, std::vector<Path>& builds) {
  for (const Path& entry : list_folder(folder)) {
    const std::string name = entry.filename().string();
    if (name == "CMakeFiles" || name.starts_with('.') || !is_plain_folder(entry)) continue;
    if (is_build(entry)) builds.push_back(entry);
    add_builds_below(entry, builds);
  }
}

bool is_linked_program(const Path& file) {
  const std::string name = file.filename().string();
  const std::string start = is_file(file) ? read_file(file, 4).value_or("") : "";
  return (start == "\177ELF" || start.starts_with("MZ")) &&
         (!file.has_extension() || has_text(name, ".so") || name.ends_with(".exe") ||
          name.ends_with(".dll"));
}

void remove_objects_below(const Path& folder, Remover& remover, bool holds_objects) {
  static const Words k_extensions{".o", ".obj", ".gch", ".pch"};
  for (const Path& entry : list_folder(folder)) {
    if (is_plain_folder(entry)) {
      if (!is_build(entry))
        remove_objects_below(entry, remover, holds_objects || entry.extension() == ".dir");
    } else if (holds_objects && contains(k_extensions, entry.extension().string())) {
      remover.remove_own(entry);
    }
  }
}

void discard_in(const Path& folder, const Choice& is_chosen, Remover& remover) {
  const cmake::BuildGraph graph = cmake::read_build_graph(folder);
  const std::vector<Maker> makers = makers_of(graph);
  MadeFiles made(folder);
  made.declare(graph, makers);
  if (!made.was_recorded()) made.absorb({});

  // A folder comes before the outputs inside it, and can only go after them.
  std::vector<Path> left;
  for (auto output = made.outputs().rbegin(); output != made.outputs().rend(); ++output) {
    const auto& [file, maker] = *output;
    const bool may_hold_sources = maker == Maker::nested_build && is_folder(file);
    if (!is_chosen(maker, file) || may_hold_sources || remover.remove_output(file, made)) continue;
    if (!contains(remover.spared(), file)) left.push_back(file);
  }
  // Such as a library that is linked into the sources.
  for (size_t at = 0; at < graph.size(); ++at) {
    const Path& file = graph[at].outputs[0];
    if (makers[at] <= Maker::linker && is_chosen(makers[at], file) && !remover.reaches(file))
      left.push_back(file);
  }
  if (!remover.only_lists()) outdate(folder, left);
}

void discard_everywhere(const Choice& is_chosen, Remover& remover) {
  discard_in(remover.build_dir(), is_chosen, remover);
  for (const Path& folder : nested_builds(remover.build_dir())) {
    if (!is_downloader(folder)) discard_in(folder, is_chosen, remover);
  }
  if (is_chosen(Maker::compiler, {})) discard_objects(remover);
}

void remove_generated(const Path& folder, Remover& remover) {
  for (const Path& entry : list_folder(folder)) {
    if (entry.filename() != "CMakeFiles" && is_plain_folder(entry) && !is_build(entry))
      remove_generated(entry, remover);
  }
  if (!path_exists(folder / "CMakeFiles")) return;
  for (const char* name :
       {"CMakeCache.txt", "Makefile", "build.ninja", ".ninja_log", ".ninja_deps", "CMakeFiles"}) {
    remover.remove_own(folder / name);
  }
}

bool has_cached_architectures(const TextMap& cache) {
  const auto is_cached = [&](const std::string& name) { return cache.contains(name); };
  return find_where(cmake::k_cuda_architecture_variables, is_cached) ||
         find_where(cmake::k_hip_architecture_variables, is_cached);
}

}  // namespace

// Someone may keep a build of their own in there, which no command names.
std::vector<Path> nested_builds(const Path& build_dir) {
  std::vector<Path> builds;
  add_builds_below(build_dir, builds);
  if (builds.empty()) return builds;
  const Owner owner = owner_of(build_dir);
  std::string commands;
  const auto add_commands_of = [&](const Path& folder) {
    for (const cmake::Edge& edge : cmake::read_build_graph(folder)) {
      for (const Words& words : simple_commands(edge.command)) commands += join(words, "\n") + "\n";
    }
  };
  add_commands_of(build_dir);
  std::vector<Path> ours;
  for (const Path& folder : builds) {
    const Path sources = lookup(cmake::read_cache(folder), "CMAKE_HOME_DIRECTORY");
    const bool is_part = sources.empty() || is_within(sources, owner.build_dir) ||
                         (is_within(sources, owner.source_dir) && sources != owner.source_dir);
    if (!is_part && !has_text(commands, format("{}\n", folder.lexically_relative(build_dir))))
      continue;
    ours.push_back(folder);
    add_commands_of(folder);
  }
  return ours;
}

void discard_objects(Remover& remover) {
  remove_objects_below(remover.build_dir(), remover, false);
  for (const Path& folder : nested_builds(remover.build_dir()))
    remove_objects_below(folder, remover, false);
}

// ExternalProject configures a project again only when the stamp NAME-configure is gone.
void forget_nested_caches(Remover& remover, const std::function<bool(const TextMap&)>& passes) {
  std::vector<Path> builds = nested_builds(remover.build_dir());
  std::vector<Path> chosen = builds;
  std::erase_if(chosen, [&](const Path& folder) {
    return is_downloader(folder) || !passes(cmake::read_cache(folder));
  });
  if (chosen.empty()) return;
  builds.push_back(remover.build_dir());
  for (const Path& folder : builds) {
    if (is_downloader(folder)) continue;
    const auto is_configure = [](Maker maker, const Path& file) {
      return maker == Maker::nested_build && file.string().ends_with("-configure");
    };
    discard_in(folder, is_configure, remover);
  }
  for (const Path& folder : chosen) remover.remove_own(folder / "CMakeCache.txt");
}

void discard_for(Reset reset, Remover& remover) {
  const Path& build_dir = remover.build_dir();
  const auto is_linked = [](Maker maker, const Path& file) {
    return (maker == Maker::linker && file.extension() != ".a") || maker == Maker::nested_build ||
           (maker == Maker::any_command && is_linked_program(file));
  };
  const auto is_compiled = [](Maker maker, const Path& /*file*/) {
    return maker <= Maker::any_command || maker == Maker::nested_build;
  };
  switch (reset) {
  case Reset::none:
  case Reset::cache: return;
  case Reset::nested: return forget_nested_caches(remover, has_cached_architectures);
  case Reset::links:
  case Reset::compiles:
    discard_everywhere(reset == Reset::links ? Choice(is_linked) : Choice(is_compiled), remover);
    return forget_nested_caches(remover, [](const TextMap& /*cache*/) { return true; });
  case Reset::objects: {
    const std::vector<Path> builds = nested_builds(build_dir);
    discard_everywhere([](Maker /*maker*/, const Path& /*file*/) { return true; }, remover);
    for (const Path& folder : builds) remove_generated(folder, remover);
    return remove_generated(build_dir, remover);
  }
  case Reset::all:
    for (const Path& entry : list_folder(build_dir)) {
      if (entry != state_folder(build_dir)) remover.remove_own(entry);
    }
  }
}

void discard_built(Remover& remover) {
  discard_everywhere([](Maker maker, const Path& /*file*/) { return maker != Maker::download; },
                     remover);
}

}  // namespace gpubuild::builddir
