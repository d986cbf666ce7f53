#include "gpubuild/builddir/contents.hpp"

#include "gpubuild/builddir/remover.hpp"
#include "gpubuild/compiler/depfile.hpp"

namespace gpubuild::builddir {
namespace {

// The time in a stamp of the form "SIZE:SECONDS.NANOSECONDS". Any other stamp gives the epoch.
os::FileTime time_in(std::string_view stamp) {
  const auto [seconds, nanoseconds] = split_once(split_once(stamp, ":").second, ".");
  const auto number = [](std::string_view text) {
    return std::clamp<int64_t>(parse_integer(text).value_or(0), 0, UINT32_MAX);
  };
  if (nanoseconds.empty()) return {};
  return os::FileTime(std::chrono::seconds(number(seconds)) +
                      std::chrono::nanoseconds(number(nanoseconds)));
}

// NAME-gitinfo.txt, NAME-urlinfo.txt or the like says what the download step fetches, and from
// CMake 3.23 on also where to.
void add_download(const Path& file, Contents& contents) {
  const std::string name = file.filename().string();
  if (!name.ends_with("info.txt") || !has_text(name, "-")) return;
  const std::string project = name.substr(0, name.rfind('-'));
  if (!contains(
          Words{"git", "url", "hg", "svn", "cvs"},
          name.substr(project.size() + 1, name.size() - project.size() - sizeof "info.txt"))) {
    return;
  }
  const std::string text = read_file(file).value_or("");
  Path folder = trim(split_once(split_once(text, "\nsource_dir=").second, "\n").first);
  if (const Path above = file.parent_path().parent_path(); folder.empty()) {
    folder = project.ends_with("-populate")
                 ? above / "../../.." / (project.substr(0, project.rfind('-')) + "-src")
                 : above / project;
  }
  contents.downloads.push_back({absolute_from({}, folder), file.parent_path() / project});
}

bool is_fetched(const Path& folder) {
  const std::string name = folder.generic_string();
  return is_folder(name + "-stamp") ||
         (name.ends_with("-src") && is_folder(name.substr(0, name.size() - 3) + "build"));
}

void add_folder(const Path& folder, const std::set<std::string>& prefixes, bool is_nested,
                Contents& contents) {
  const std::vector<Path> entries = list_folder(folder);
  if (entries.empty()) contents.empty_folders.push_back(folder);
  for (const Path& entry : entries) {
    const std::string name = entry.filename().string();
    if (!is_plain_folder(entry)) {
      add_download(entry, contents);
      (is_nested ? contents.nested_files : contents.files).push_back(entry);
    } else if (name == "CMakeFiles") {
      for (const Path& file : files_below(entry / "fc-stamp")) add_download(file, contents);
    } else if (path_exists(entry / ".git")) {
      contents.clones.push_back(entry);
    } else if (!name.starts_with('.') && !prefixes.contains(entry.generic_string()) &&
               !is_fetched(entry) && !path_exists(entry / "pyvenv.cfg")) {
      // CMake's marker outlives a cache that was removed.
      const bool is_build = path_exists(entry / "CMakeFiles/cmake.check_cache");
      if (is_build) contents.nested_builds.push_back(entry);
      add_folder(entry, prefixes, is_nested || is_build, contents);
    }
  }
}

std::string absolute_name(const Path& build_dir, std::string name) {
  return name.starts_with('/') && !has_text(name, "/.")
             ? std::move(name)
             : absolute_from(build_dir, name).generic_string();
}

}  // namespace

Contents list_contents(const Path& build_dir) {
  std::set<std::string> prefixes = read_state(build_dir)->snapshot.left_out;
  prefixes.insert(cmake::install_destination(build_dir, "").generic_string());
  Contents contents;
  add_folder(build_dir, prefixes, false, contents);
  // After a move, the files of a download still name its earlier place.
  const Path made_in = contents.downloads.empty() ? Path() : owner_of(build_dir).build_dir;
  for (Download& download : contents.downloads) {
    const Path moved = absolute_from(build_dir, download.folder.lexically_relative(made_in));
    if (!made_in.empty() && path_exists(moved)) download.folder = moved;
    const auto is_inside = [&](const Path& path) { return is_within(path, download.folder); };
    if (is_within(build_dir, download.folder)) continue;
    for (auto* list : {&contents.files, &contents.empty_folders, &contents.nested_builds,
                       &contents.nested_files, &contents.clones})
      std::erase_if(*list, is_inside);
  }
  return contents;
}

// Some file systems keep the change time in whole seconds, and the modification time exactly.
os::FileTime last_change(const Path& file) {
  const os::FileTimes times = os::times_of(file).value_or(os::FileTimes());
  return times.modified < times.changed + std::chrono::seconds(1)
             ? std::max(times.modified, times.changed)
             : times.changed;
}

bool is_changed_since(const Path& file, os::FileTime time) {
  const os::FileTime changed = last_change(file);
  const bool is_coarse = changed == std::chrono::floor<std::chrono::seconds>(changed);
  return changed >= (is_coarse ? std::chrono::floor<std::chrono::seconds>(time) : time);
}

bool BuiltFiles::includes(const std::string& name) {
  const Path file = m_build_dir / name;
  const std::string stamp = lookup(m_stamps, name);
  if (has_stamp(file, stamp)) return true;
  if (!m_log) m_log = cmake::read_ninja_log(m_build_dir);
  const auto entry = m_log->find(name);
  const auto status = os::status_of(file.string());
  if (entry == m_log->end() || !status) return false;
  // The log only gives a span of time, so it counts only for a run that is later than the stamp.
  return time_in(stamp) < entry->second.earliest && status->modified >= entry->second.earliest &&
         status->modified <= entry->second.latest;
}

std::set<std::string> objects_of(const Path& folder, const cmake::BuildGraph& graph) {
  std::set<std::string> names;
  for (const cmake::Edge& edge : graph) {
    if (edge.kind == cmake::Edge::Kind::compile)
      names.insert(cmake::name_in_graph(folder, edge.outputs[0]));
  }
  return names;
}

cmake::Dependencies read_dependencies(const Path& build_dir, const std::set<std::string>& objects,
                                      cmake::Detail detail) {
  cmake::Dependencies all;
  if (cmake::is_for_ninja(build_dir)) {
    if (const Path file = build_dir / ".ninja_deps"; is_file(file))
      all = cmake::parse_ninja_deps(os::MappedFile(file).bytes(), detail);
  } else {
    std::map<std::string, uint32_t> indices;
    for (const std::string& object : objects) {
      for (const std::string& name : compiler::read_prerequisites(build_dir / (object + ".d"))) {
        const auto [entry, is_new] = indices.try_emplace(name, all.files.size());
        if (is_new) all.files.push_back(name);
        all.of_output[object].push_back(entry->second);
      }
    }
  }
  for (std::string& name : all.files) name = absolute_name(build_dir, std::move(name));
  return all;
}

Words files_read_by_nested_builds(const Path& build_dir) {
  Words files;
  for (const Path& folder : list_contents(build_dir).nested_builds) {
    const auto objects = objects_of(folder, cmake::read_build_graph(folder));
    append(files, read_dependencies(folder, objects, cmake::Detail::files_only).files);
  }
  return files;
}

}  // namespace gpubuild::builddir
