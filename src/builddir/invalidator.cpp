#include "invalidator.hpp"

#include "gpubuild/builddir/builds.hpp"
#include "gpubuild/model/cmake/cache.hpp"
#include "gpubuild/model/cmake/project.hpp"

namespace gpubuild::builddir {
namespace {

using EdgeKind = cmake::Edge::Kind;

// FetchContent downloads through a build of its own, which compiles nothing.
bool is_downloader(const Path& folder) {
  return folder.filename().string().ends_with("-subbuild");
}

bool is_linked_program(const Path& file) {
  const std::string start = is_file(file) ? read_file(file, 4).value_or("") : "";
  return (start == "\177ELF" || start.starts_with("MZ")) &&
         (!file.has_extension() || has_text(file.filename().string(), ".so") ||
          file.extension() == ".exe" || file.extension() == ".dll");
}

bool has_architectures(const TextMap& cache) {
  const auto is_cached = [&](const std::string& name) { return cache.contains(name); };
  return find_where(cmake::k_cuda_architecture_variables, is_cached) ||
         find_where(cmake::k_hip_architecture_variables, is_cached);
}

// A compile can only look for a name that one of its files spells, as in #include <a/b.h> or
// __has_include("b.h"), or that it has found a file of.
bool may_look_for(const std::string& file, const std::set<std::string>& names) {
  const auto has_one = [&](std::string_view path) {
    const Words parts = split(path, "/");
    return find_where(parts, [&](const std::string& part) { return names.contains(part); });
  };
  if (names.contains(Path(file).filename().string())) return true;
  const std::string text = read_file(file).value_or("");
  for (size_t at = 0; (at = text.find_first_of("<\"", at)) != std::string::npos;) {
    const size_t end = std::min(text.find_first_of("<>\"\n", ++at), text.size());
    if (has_one(std::string_view(text).substr(at, end - at))) return true;
  }
  return false;
}

// The outputs in one build that are older than the change of one of their inputs.
std::set<std::string> stale_users(const Path& folder, const std::string& build_type,
                                  std::set<std::string> objects,
                                  const std::map<std::string, os::FileTime>& backdated,
                                  const std::set<std::string>& names) {
  std::set<std::string> stale;
  const auto note_use = [&](const std::string& output, const std::string& input) {
    const auto change = backdated.find(input);
    const auto times = change != backdated.end() ? os::times_of(folder / output) : std::nullopt;
    if (times && times->modified <= change->second) stale.insert(output);
  };
  if (!backdated.empty() || objects.empty()) {
    const cmake::BuildGraph graph = cmake::read_build_graph(folder, build_type);
    objects.merge(objects_of(folder, graph));
    for (const cmake::Edge& edge : graph) {
      for (const Path& input : edge.inputs)
        note_use(cmake::name_in_graph(folder, edge.outputs[0]), input.generic_string());
    }
  }
  const cmake::Dependencies read = read_dependencies(folder, objects, cmake::Detail::whole);
  std::vector<bool> may_look;
  for (const std::string& file : read.files) {
    may_look.push_back(!names.empty() &&
                       !read.of_output.contains(cmake::name_in_graph(folder, file)) &&
                       may_look_for(file, names));
  }
  for (const auto& [output, inputs] : read.of_output) {
    for (const uint32_t input : inputs) {
      if (may_look[input]) stale.insert(output);
      if (!backdated.empty()) note_use(output, read.files[input]);
    }
  }
  return stale;
}

}  // namespace

Invalidator::Invalidator(Remover& remover, Outputs& outputs)
    : m_remover(remover),
      m_outputs(outputs),
      m_build_dir(remover.folder()),
      m_state(read_state(m_build_dir)),
      m_is_for_ninja(cmake::is_for_ninja(m_build_dir)),
      m_built(m_build_dir, outputs.stamps) {}

const Contents& Invalidator::contents() {
  if (!m_contents) m_contents = list_contents(m_build_dir);
  return *m_contents;
}

// The nested builds that are the project's. A user may keep a build of their own in the directory
// too.
const std::vector<Path>& Invalidator::nested_builds() {
  if (m_nested_builds) return *m_nested_builds;
  const Owner owner = owner_of(m_build_dir);
  std::vector<Path>& ours = m_nested_builds.emplace();
  for (const Path& folder : contents().nested_builds) {
    const Path sources = lookup(cmake::read_cache(folder), "CMAKE_HOME_DIRECTORY");
    const std::string name = cmake::name_in_graph(m_build_dir, folder);
    const auto names_it = [&](const Command& command) { return contains(command.places, name); };
    const auto holds_it = [&](const Path& outer) { return is_within(folder, outer); };
    if (sources.empty() || is_within(sources, owner.build_dir) ||
        (is_within(sources, owner.source_dir) && sources != owner.source_dir) ||
        find_where(m_outputs.commands, names_it) || find_where(ours, holds_it)) {
      ours.push_back(folder);
    }
  }
  return ours;
}

void Invalidator::move_aside(const Path& path, Purpose purpose) {
  if (purpose == Purpose::clean) return m_spared.push_back(path);
  if (!m_remover.set_aside(path).empty()) m_set_aside.push_back(path);
}

void Invalidator::discard(const std::string& name, Purpose purpose) {
  const Path file = m_build_dir / name;
  if (!os::times_of(file) || is_plain_folder(file) || !m_remover.reaches(file)) return;
  // An empty file, such as a stamp, holds nobody's work.
  if (m_built.includes(name) || read_file(file, 1) == "") return m_remover.remove_own(file);
  move_aside(file, purpose);
}

void Invalidator::recompile_users(const std::map<std::string, os::FileTime>& backdated,
                                  const std::set<std::string>& names) {
  if (backdated.empty() && names.empty()) return;
  const std::set<std::string> stale =
      stale_users(m_build_dir, m_state->build_type, m_outputs.objects, backdated, names);
  for (const std::string& name : stale) {
    if (m_outputs.objects.contains(name)) outdate(name);
  }
  for (const Command& command : m_outputs.commands) {
    if (stale.contains(command.id())) rerun(command);
  }
  if (!m_outputs.has_nested_builds()) return;
  for (const Path& folder : nested_builds()) {
    const auto nested = stale_users(folder, m_state->build_type, {}, backdated, names);
    if (nested.empty() || is_downloader(folder)) continue;
    m_outdated[folder].insert(nested.begin(), nested.end());
    rerun_all(Command::Kind::nested_build);
  }
}

// A command that has made a clone may begin by wiping it.
bool Invalidator::may_rerun(const Command& command) const {
  return !command.clones && !find_where(command.outputs, [&](const std::string& name) {
    return path_exists(m_build_dir / name / ".git");
  });
}

void Invalidator::rerun(const Command& command) {
  using Kind = Command::Kind;
  if (command.kind == Kind::utility || command.kind == Kind::byproducts || !may_rerun(command))
    return;
  for (const std::string& name : command.outputs) {
    const Path file = m_build_dir / name;
    if (!m_outdated[m_build_dir].insert(name).second || command.kind == Kind::link) continue;
    if (!is_plain_folder(file)) {
      // The command would overwrite what someone has changed; and Make needs a reason to run it.
      if (!m_is_for_ninja || !m_built.includes(name)) discard(name);
      continue;
    }
    // Make runs a command without inputs only if its output is missing.
    if (!m_is_for_ninja && !command.has_inputs && command.is_generator()) restart({command.id()});
    // A folder keeps its time when a file in it is written, so the build tool would stop here.
    for (const Command& user : m_outputs.commands) {
      if (user.is_generator() && contains(user.depends_on, file.generic_string())) rerun(user);
    }
  }
}

void Invalidator::remove_emptied(const Path& folder) {
  m_remover.remove_empty_folders(folder, [&](const Path& one) {
    return !m_outputs.empty_folders.contains(cmake::name_in_graph(m_build_dir, one));
  });
}

void Invalidator::retire_generated(const std::set<std::string>& ids, Purpose purpose) {
  const auto is_chosen = [&](const std::string& id) { return ids.contains(id); };
  bool has_strays = false;
  std::erase_if(m_outputs.generated, [&](const auto& entry) {
    const std::string& name = entry.first;
    const Written& written = entry.second;
    if (!find_where(written.commands, is_chosen)) return false;
    const Path file = m_build_dir / name;
    if (!os::times_of(file)) return true;
    m_retired.insert(name);
    if (!has_stamp(file, written.stamp)) {
      move_aside(file, purpose);
    } else if (written.is_proven) {
      m_remover.remove_unchanged(file, written.stamp);
    } else if (const Path aside = m_remover.set_aside(file); !aside.empty()) {
      m_outputs.aside[name] = cmake::name_in_graph(m_build_dir, aside);
      if (purpose == Purpose::clean) m_set_aside.push_back(file);
    }
    remove_emptied(file.parent_path());
    has_strays = has_strays || !written.is_in_place;
    return true;
  });
  // A file outside its command's folders may as well be of a link's POST_BUILD, or a nested build.
  if (has_strays && purpose == Purpose::rebuild) relink();
}

// Sets aside the unrecorded files in a command's output folder. They may be a user's, but one that
// an unwatched build has left would make the result stale.
void Invalidator::clear_folder(const std::string& name, Purpose purpose) {
  if (path_exists(m_build_dir / name / "CMakeFiles")) return;
  const std::set<std::string> declared = m_outputs.declared();
  for (const Path& file : contents().files) {
    const std::string inside = cmake::name_in_graph(m_build_dir, file);
    if (!lies_in(inside, name) || !os::times_of(file) || declared.contains(inside) ||
        m_outputs.generated.contains(inside) || m_outputs.configured.contains(inside) ||
        m_retired.contains(inside)) {
      continue;
    }
    move_aside(file, purpose);
    remove_emptied(file.parent_path());
    m_has_moved_unknown = true;
  }
}

void Invalidator::restart(std::set<std::string> ids, Unknown unknown) {
  remove_outputs(std::move(ids), unknown, Purpose::rebuild);
}

void Invalidator::remove_outputs(std::set<std::string> ids, Unknown unknown, Purpose purpose) {
  for (size_t count = 0; std::exchange(count, ids.size()) != ids.size();) {
    for (const auto& [name, written] : m_outputs.generated) {
      if (find_where(written.commands, [&](const std::string& id) { return ids.contains(id); }))
        ids.insert(written.commands.begin(), written.commands.end());
    }
  }
  for (const Command& command : m_outputs.commands) {
    if (!may_rerun(command)) ids.erase(command.id());
  }
  retire_generated(ids, purpose);
  for (const Command& command : m_outputs.commands) {
    if (!ids.contains(command.id()) || command.kind == Command::Kind::utility) continue;
    // A command that only makes a folder, for others to fill, reads nothing.
    const bool fills_folder =
        command.kind == Command::Kind::program ||
        (command.is_generator() && (command.has_inputs || !command.names.empty()));
    for (const std::string& name : command.outputs) {
      discard(name, purpose);
      if (unknown == Unknown::go && fills_folder && is_plain_folder(m_build_dir / name))
        clear_folder(name, purpose);
      remove_emptied(m_build_dir / name);
    }
    if (purpose == Purpose::rebuild) rerun(command);
  }
}

void Invalidator::rerun_all(Command::Kind kind) {
  for (const Command& command : m_outputs.commands) {
    if (command.kind == kind) rerun(command);
  }
}

void Invalidator::relink() {
  for (const Command& command : m_outputs.commands) {
    if (command.kind == Command::Kind::link ||
        (command.kind == Command::Kind::program && is_linked_program(m_build_dir / command.id())))
      rerun(command);
  }
  rerun_all(Command::Kind::nested_build);
}

// ExternalProject configures a project again only when its step NAME-configure has to run.
void Invalidator::forget_nested_caches(const std::function<bool(const TextMap&)>& passes) {
  std::vector<Path> builds = nested_builds();
  std::erase_if(builds, is_downloader);
  const auto is_chosen = [&](const Path& folder) { return passes(cmake::read_cache(folder)); };
  if (!find_where(builds, is_chosen)) return;
  rerun_all(Command::Kind::nested_build);
  for (const Path& folder : builds) {
    for (const cmake::Edge& edge : cmake::read_build_graph(folder)) {
      if (edge.outputs[0].string().ends_with("-configure"))
        m_outdated[folder].insert(cmake::name_in_graph(folder, edge.outputs[0]));
    }
    if (is_chosen(folder)) m_remover.remove_own(folder / "CMakeCache.txt");
  }
}

// For download steps that are going to run again, which begin by wiping their folders.
void Invalidator::set_downloads_aside(std::vector<Download> downloads) {
  std::erase_if(downloads, [](const Download& one) { return list_folder(one.folder).empty(); });
  for (const Download& download : downloads) {
    if (m_remover.reaches(download.folder)) continue;
    throw failure(
        format("the project would download into {} again, and wipe what is there", download.folder),
        "nothing was changed; move that folder away, or build in another --build_dir");
  }
  for (const Download& download : downloads) {
    // Without these stamps, ExternalProject downloads again.
    for (const char* stamp :
         {"-gitclone-lastrun.txt", "-hgclone-lastrun.txt", "-download", "-mkdir"})
      m_remover.remove_own(download.stamps.string() + stamp);
    move_aside(download.folder);
  }
}

// As `cmake --fresh` does, but in each of the project's folders.
void Invalidator::remove_cmakes_files(const Path& folder) {
  for (const Path& file : list_folder(folder / "CMakeFiles")) {
    if (const std::string name = file.filename().string(); matches_pattern(name, "impl-*.ninja"))
      m_remover.remove_own(folder / replace_all(name, "impl-", "build-"));
  }
  for (const char* name : {"CMakeCache.txt", "Makefile", "build.ninja", ".ninja_log", ".ninja_deps",
                           "CMakeFiles", ".o"}) {
    m_remover.remove_own(folder / name);
  }
}

void Invalidator::reset(Reset reset) {
  if (reset <= Reset::cache) return;
  if (reset == Reset::all) {
    for (const Path& entry : list_folder(m_build_dir)) {
      if (entry != state_folder(m_build_dir)) m_remover.remove_own(entry);
    }
    return;
  }
  if (reset == Reset::layout) {
    const std::vector<Path> builds = nested_builds();
    set_downloads_aside(contents().downloads);
    for (const std::string& name : std::exchange(m_outputs.clones, {}))
      move_aside(m_build_dir / name);
    remove_built();
    for (const Path& file : std::exchange(m_spared, {})) move_aside(file);
    for (const auto* files : {&contents().files, &contents().nested_files}) {
      for (const Path& file : *files) {
        const auto holds_it = [&](const Path& build) { return is_within(file, build); };
        if (file.filename() == "cmake_install.cmake" &&
            (files == &contents().files || find_where(builds, holds_it)))
          remove_cmakes_files(file.parent_path());
      }
    }
    for (const Path& folder : builds) remove_cmakes_files(folder);
    remove_cmakes_files(m_build_dir);
    m_outputs.objects.clear();
    return;
  }
  // Adding the launcher to a plain CMake directory changes every command, so the download steps run
  // again. Only that of a git clone sees that it has nothing to do.
  if (m_state->fingerprints.empty() &&
      !path_exists(state_folder(m_build_dir) / k_launchers_marker)) {
    std::vector<Download> downloads = contents().downloads;
    std::erase_if(downloads, [&](const Download& one) {
      const std::string stamp = cmake::name_in_graph(m_build_dir, one.stamps) + "-download";
      const auto makes_it = [&](const Command& command) { return command.id() == stamp; };
      return path_exists(one.folder / ".git") || !find_where(m_outputs.commands, makes_it);
    });
    set_downloads_aside(downloads);
  }
  if (reset == Reset::nested) forget_nested_caches(has_architectures);
  if (reset < Reset::links) return;
  relink();
  forget_nested_caches([](const TextMap& /*cache*/) { return true; });
  for (const Path& folder : nested_builds()) {
    for (const cmake::Edge& edge : cmake::read_build_graph(folder)) {
      if (edge.kind == EdgeKind::link || (edge.kind == EdgeKind::compile && reset > Reset::links))
        m_outdated[folder].insert(cmake::name_in_graph(folder, edge.outputs[0]));
    }
  }
  if (reset == Reset::links) return;
  for (const std::string& name : m_outputs.objects) outdate(name);
  std::set<std::string> ids;
  for (const Command& command : m_outputs.commands) {
    if (command.kind == Command::Kind::program && m_remover.reaches(m_build_dir / command.id()))
      ids.insert(command.id());
  }
  restart(ids);
}

void Invalidator::outdate_made_since(os::FileTime time) {
  for (const std::string& name : m_outputs.objects) {
    if (is_changed_since(m_build_dir / name, time)) outdate(name);
  }
  for (const Path& folder : nested_builds()) {
    for (const cmake::Edge& edge : cmake::read_build_graph(folder)) {
      if (!is_downloader(folder) && is_changed_since(edge.outputs[0], time))
        m_outdated[folder].insert(cmake::name_in_graph(folder, edge.outputs[0]));
    }
  }
}

// Nobody keeps work of their own under an object's name.
void Invalidator::remove_objects() {
  for (const std::string& name : m_outputs.objects) m_remover.remove_own(m_build_dir / name);
  for (const Path& folder : nested_builds()) {
    for (const std::string& name : objects_of(folder, cmake::read_build_graph(folder)))
      m_remover.remove_own(folder / name);
  }
}

void Invalidator::remove_built() {
  remove_objects();
  std::set<std::string> ids;
  for (const Command& command : m_outputs.commands) {
    if (command.kind == Command::Kind::download || !may_rerun(command)) continue;
    if (command.kind != Command::Kind::utility) ids.insert(command.id());
  }
  remove_outputs(ids, Unknown::go, Purpose::clean);
  for (const Command& command : m_outputs.commands) {
    // An output that is left must still be made again: a folder that holds someone's file, or a
    // library that is linked into the sources.
    const Path file = m_build_dir / command.id();
    if (ids.contains(command.id()) && !contains(m_spared, file) &&
        (command.kind == Command::Kind::link || m_remover.reaches(file)))
      outdate(command.id());
  }
  for (const Path& folder : nested_builds()) {
    for (const cmake::Edge& edge : cmake::read_build_graph(folder)) {
      const auto times = os::times_of(edge.outputs[0]);
      if (edge.kind == EdgeKind::link && times && times->modified <= m_state->built_at)
        m_remover.remove_own(edge.outputs[0]);
    }
  }
}

void Invalidator::finish() {
  if (m_remover.only_lists()) return;
  for (const auto& [folder, names] : m_outdated) {
    // A file's own time would not do: for a custom command, Ninja goes by the one in its log.
    if (cmake::is_for_ninja(folder)) {
      cmake::erase_from_ninja_log(folder, names);
      continue;
    }
    for (const std::string& name : names) {
      const bool was_built = folder == m_build_dir && m_built.includes(name);
      os::set_modified(folder / name, os::k_long_ago);
      if (was_built) m_outputs.stamps[name] = stamp_of(folder / name);
    }
  }
}

void invalidate(const Path& build_dir, const Tell& tell,
                const std::function<void(Invalidator&, Outputs&)>& work) {
  Outputs outputs = outputs_or_graph(build_dir);
  Remover remover(build_dir);
  Invalidator invalidator(remover, outputs);
  work(invalidator, outputs);
  invalidator.finish();
  write_outputs(build_dir, outputs);
  if (!invalidator.set_aside().empty())
    tell({Notice::Level::note, describe_set_aside(invalidator.set_aside(), build_dir)});
}

}  // namespace gpubuild::builddir
