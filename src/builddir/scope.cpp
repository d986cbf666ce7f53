#include "scope.hpp"

#include "gpubuild/builddir/contents.hpp"
#include "gpubuild/builddir/fingerprints.hpp"

namespace gpubuild::builddir {
namespace {

// A header can be hidden by one in the same subfolder of any include folder.
void add_include_subfolders(const Words& files, Snapshot& snapshot, const Words& roots) {
  std::set<std::string> folders;
  for (const std::string& file : files) folders.insert(file.substr(0, file.rfind('/')));
  std::set<std::string> subfolders;
  for (const std::string& folder : folders) {
    snapshot.add_include_folder(folder);
    for (const std::string& root : roots) {
      if (!lies_in(folder, root)) continue;
      for (size_t end = folder.size(); end > root.size(); end = folder.rfind('/', end - 1))
        subfolders.insert(folder.substr(root.size(), end - root.size()));
    }
  }
  for (const std::string& root : roots) {
    for (const std::string& subfolder :
         snapshot.sources.contains(root) ? decltype(subfolders)() : subfolders) {
      if (is_folder(root + subfolder)) snapshot.add_include_folder(root + subfolder);
    }
  }
}

void add_reads(const Command& command, Snapshot& snapshot) {
  for (const std::string& name : command.reads) {
    if (!name.ends_with('/')) {
      snapshot.add_file(name);
    } else if (const std::string folder = name.substr(0, name.size() - 1);
               !snapshot.left_out.contains(folder)) {
      snapshot.add_search_folder(folder);
    }
  }
}

}  // namespace

void widen_to_commands(const Path& build_dir, const std::vector<Command>& commands,
                       Snapshot& snapshot) {
  for (const Command& command : commands) {
    for (const std::string& name : command.outputs) {
      if (Path(name).is_absolute()) snapshot.left_out.insert(name);
    }
    for (const std::string& path : with(command.depends_on, command.names)) {
      if (is_within(path, build_dir)) continue;
      if (is_folder(path)) snapshot.input_folders.insert(path);
      snapshot.add_file(path);
    }
    add_reads(command, snapshot);
  }
}

void widen_to_settings(const settings::Configuration& configuration, const Path& prefix,
                       Snapshot& snapshot) {
  snapshot.source_dir = configuration.source_dir;
  for (const Path& folder : {configuration.build_root, configuration.build_dir, prefix}) {
    if (!folder.empty()) snapshot.left_out.insert(folder.generic_string());
  }
  for (const std::string& path : presets_inputs(configuration)) {
    if (is_folder(path)) snapshot.input_folders.insert(path);
    snapshot.add_file(path);
  }
}

void widen_to_configure(const Path& build_dir, const cmake::Reply& reply,
                        const cmake::BuildGraph& graph, const ConfigureRecord& record,
                        Snapshot& snapshot) {
  for (const auto& [file, digest] : record.inputs.scripts) snapshot.add_file(file);
  for (const std::string& file : record.inputs.files) {
    if (!file.ends_with('/')) snapshot.add_file(file);
  }
  for (const std::string& folder : record.inputs.include_folders)
    snapshot.add_include_folder(folder);
  for (const std::string& folder : record.search_folders) snapshot.add_search_folder(folder);
  for (const std::string& folder : record.listed_folders) {
    if (!snapshot.left_out.contains(folder) && !is_within(folder, build_dir))
      snapshot.add_listed_folder(folder);
  }
  for (const cmake::BuildTarget& target : reply.targets) {
    if (!is_within(target.source_dir, build_dir))
      snapshot.add_search_folder(target.source_dir.generic_string());
  }
  for (const cmake::Edge& edge : graph) {
    for (const Path& input : edge.inputs) {
      if (is_within(input, build_dir)) continue;
      snapshot.add_file(input.generic_string());
      // A glob may have found it there.
      if (edge.kind == cmake::Edge::Kind::compile)
        snapshot.add_search_folder(input.parent_path().generic_string());
    }
  }
}

void widen_to_build(const Path& build_dir, const Outputs& outputs, os::FileTime from,
                    State& state) {
  std::set<std::string> objects = outputs.objects;
  if (!cmake::is_for_ninja(build_dir)) {
    std::erase_if(objects, [&](const std::string& name) {
      return !is_changed_since(build_dir / name, from);
    });
  }
  Words files = read_dependencies(build_dir, objects, cmake::Detail::files_only).files;
  if (outputs.has_nested_builds()) append(files, files_read_by_nested_builds(build_dir));
  std::erase_if(files, [](const std::string& file) {
    return file.ends_with(".o") || file.ends_with(".obj") || !has_text(file, "/");
  });
  for (const std::string& file : files) state.snapshot.add_file(file);
  for (const Command& command : outputs.commands) add_reads(command, state.snapshot);
  add_include_subfolders(files, state.snapshot, state.inputs.include_folders);
  accept_changes_below(build_dir, state.snapshot);
  state.ninja_log = os::file_stamp(cmake::ninja_log(build_dir));
}

}  // namespace gpubuild::builddir
