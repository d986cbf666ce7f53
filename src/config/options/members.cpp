// Finds the members of a workspace and the checkouts of --with, and loads their presets.
#include "members.hpp"

#include <set>
#include <span>

#include "gpubuild/base/error.hpp"
#include "gpubuild/base/files.hpp"

namespace gpubuild::options {
namespace {

using preset::Workspace;

constexpr size_t k_most_members = 256;

bool is_checkout(const Path& folder) {
  return is_file(folder / "CMakeLists.txt") || is_file(folder / preset::k_project_file);
}

bool is_pattern(std::string_view text) {
  return text.find_first_of("*?") != std::string_view::npos;
}

// The checkouts that a pattern matches. A name without wildcards gives its folder even if it is
// missing.
std::vector<Path> folders_of(const Workspace& workspace, const std::string& pattern) {
  const Path root = workspace.file.parent_path();
  const Path whole = absolute_from(root, pattern);
  if (!is_pattern(pattern)) return {real_path(whole)};
  std::vector<Path> folders;
  for (const Path& match : glob(whole)) {
    if (match != root && is_checkout(match)) folders.push_back(real_path(match));
  }
  return folders;
}

std::vector<Path> member_folders(const Workspace& workspace) {
  std::set<Path> left_out;
  for (const std::string& pattern : workspace.excluded) {
    for (const Path& folder : folders_of(workspace, pattern)) left_out.insert(folder);
  }
  std::vector<Path> folders;
  for (const std::string& pattern : workspace.patterns) {
    for (const Path& folder : folders_of(workspace, pattern)) {
      if (left_out.insert(folder).second) folders.push_back(folder);
    }
    if (folders.size() > k_most_members)
      throw usage_error(format("a workspace may have {} members at most", k_most_members),
                        "narrow the patterns in `members`, or add an `exclude`");
  }
  return folders;
}

void check_folders(const Workspace& workspace, const std::vector<Path>& folders) {
  for (const std::string& pattern : workspace.patterns) {
    if (!folders_of(workspace, pattern).empty()) continue;
    throw usage_error(format("no folder with a CMakeLists.txt matches '{}'", pattern),
                      "gpubuild downloads no sources: check them out there, or correct `members`");
  }
  if (folders.empty()) throw usage_error("`exclude` leaves no member", "take a folder out of it");
  for (const Path& folder : folders) {
    if (is_checkout(folder)) continue;
    const bool is_empty = list_folder(folder).empty();
    throw usage_error(
        format("the member {} {}", folder.lexically_proximate(workspace.file.parent_path()),
               !is_folder(folder) ? "is missing"
               : is_empty         ? "is empty"
                                  : "has no CMakeLists.txt"),
        format("gpubuild downloads no sources: {}, or take it out of `members`",
               is_folder(folder) && is_empty
                   ? "run git submodule update --init if it is a submodule"
                   : format("check it out into {}", folder)));
  }
}

// A member's name becomes a folder's, so where project() has a name that only CMake can expand, the
// checkout's folder gives it instead.
std::string member_name(const Path& folder, const cmake::Project& project) {
  const std::string name = lower(project.name);
  const bool is_plain = !name.empty() && is_name_character(name[0]) &&
                        std::all_of(name.begin(), name.end(), [](char c) {
                          return is_name_character(c) || contains(std::string_view("-+."), c);
                        });
  return is_plain ? name : lower(folder.filename().string());
}

Invocation& add_member(const Path& folder, Invocation& top) {
  Invocation member{.words = top.words,
                    .environment = top.environment,
                    .source_dir = folder,
                    .top_file = cmake::read_project(folder, cmake::Depth::top_file),
                    .home = top.home};
  const std::string& name = member.membership.name = member_name(folder, member.top_file);
  if (const Invocation* other = find_member(top, name)) {
    throw usage_error(format("{} and {} are both the project {}", other->source_dir, folder, name),
                      "a stack can have only one of them");
  }
  return top.members.emplace_back(std::move(member));
}

void load_member(Invocation& member, preset::Selection selection) {
  selection.project_name = member.top_file.name;
  selection.source_dir = member.source_dir;
  selection.member = member.membership.name;
  member.preset = preset::load_preset(selection);
}

// The typed folders of --with and those of the files' [defaults]. There are none if the preset has
// a `with` option of its own.
std::vector<Path> with_defaults(std::vector<Path> typed, const preset::Preset& preset) {
  const std::string key = preset::Key("core.with").text();
  if (preset.option(key)->taken_over) return {};
  for (const preset::Layer& layer : preset.layers) {
    const preset::Assignment* given = find_named(layer.defaults, key);
    if (given == nullptr) continue;
    const preset::Expression& value = given->value;
    for (const auto& item :
         value.name == preset::k_make_list ? value.operands : std::vector{value}) {
      if (item.kind != preset::Expression::Kind::constant)
        throw usage_error("`with` takes plain folders, and no templates",
                          "write the folder out, or give --with on the command line")
            .at(given->place);
      typed.push_back(real_path(absolute_here(layer.folder / item.value.text())));
    }
  }
  return typed;
}

// Returns the siblings that are checkouts, and adds those that are installations to the top's
// prefixes.
std::vector<Path> checkouts_among(const std::vector<Path>& siblings, Invocation& top) {
  std::vector<Path> checkouts;
  for (const Path& folder : siblings) {
    const auto has = [&](const char* part) { return !glob(folder / part).empty(); };
    if (folder == top.source_dir)
      throw usage_error(format("{} is this project itself", folder),
                        "name the checkout or the prefix of a library that it needs")
          .at("--with");
    if (is_checkout(folder)) {
      append_new(checkouts, folder);
    } else if (has("lib*") || has("include") || has("share") || has("cmake") ||
               has("*onfig.cmake")) {
      append_new(top.membership.prefixes, folder);
    } else {
      throw usage_error(
          is_folder(folder)
              ? format("{} has no CMakeLists.txt, and no lib, include or share", folder)
              : format("there is no folder {}", folder),
          "name a checkout or an installed prefix; gpubuild downloads no sources")
          .at("--with");
    }
  }
  return checkouts;
}

void add_siblings(const std::vector<Path>& checkouts, const preset::Selection& selection,
                  Invocation& top) {
  for (const Path& folder : checkouts) {
    if (find_where(top.members, [&](const Invocation& one) { return one.source_dir == folder; }))
      continue;
    Invocation& sibling = add_member(folder, top);
    sibling.membership.is_selected = false;
    load_member(sibling, selection);
  }
  for (const Invocation& member : top.members) {
    for (const std::string& name : member.preset.profiles) append_new(top.preset.profiles, name);
  }
  for (const std::string& name : selection.profiles) check_profile(name, top.preset);
}

void apply_tables(const Workspace& workspace, Invocation& top) {
  for (const Workspace::Member& table : workspace.members) {
    at_place(table.place, [&] {
      Membership& membership = named_member(top, table.name).membership;
      if (membership.name != table.name) {
        throw usage_error(format("the member in {} is named {}, after its project()", table.name,
                                 membership.name),
                          format("write [member.{}]", membership.name));
      }
      for (const std::string& name : table.needs)
        membership.needs.push_back(named_member(top, name).membership.name);
    });
  }
}

// Loads each member's preset. The workspace's keys may name an option that only some members have.
void load_members(const Workspace& workspace, preset::Selection selection, Invocation& top) {
  std::map<std::string, std::set<std::string>> lacked_by;
  for (Invocation& member : top.members) {
    const Workspace::Member* table = find_named(workspace.members, member.membership.name);
    selection.preset = table == nullptr ? "" : table->preset;
    if (const Path file = top.source_dir / selection.preset; is_file(file))
      selection.preset = file.generic_string();
    selection.is_another_members = [&](const std::string& name) {
      lacked_by[name].insert(member.membership.name);
      return true;
    };
    at_place(table != nullptr ? table->place : "", [&] { load_member(member, selection); });
  }
  // If no member has some name, loading one of them again throws the error with its file and line.
  selection.is_another_members = [&](const std::string& name) {
    return lacked_by[name].size() < top.members.size();
  };
  if (find_where(lacked_by,
                 [&](const auto& one) { return one.second.size() == top.members.size(); }))
    load_member(top.members.back(), selection);
}

}  // namespace

std::optional<Workspace> find_workspace(const Path& folder, bool looks_upwards) {
  if (auto workspace = preset::read_workspace(folder); workspace || !looks_upwards)
    return workspace;
  for (Path above = folder; above.has_relative_path();) {
    above = above.parent_path();
    // A workspace file in a folder such as /tmp is ignored, since anyone could have put it there.
    std::error_code ignored;
    const auto rights = std::filesystem::status(above, ignored).permissions();
    if ((rights & std::filesystem::perms::sticky_bit) != std::filesystem::perms::none) continue;
    auto workspace = preset::read_workspace(above);
    if (workspace && (!is_checkout(folder) || contains(member_folders(*workspace), folder)))
      return workspace;
  }
  return std::nullopt;
}

void open_workspace(const Workspace& workspace, preset::Selection selection,
                    const std::vector<Path>& siblings, Invocation& top) {
  if (!selection.preset.empty()) {
    throw usage_error("the members of a workspace each have their own preset",
                      format(R"(write preset = "{}" under [member.NAME] in {})", selection.preset,
                             workspace.file))
        .at("--preset");
  }
  const Path here = std::exchange(top.source_dir, workspace.file.parent_path());
  if (here != top.source_dir) {
    top.home = top.source_dir;
    top.notices.note(format("this folder is part of the workspace in {}", top.source_dir));
  }
  top.is_workspace = true;
  at_place(workspace.place, [&] {
    const std::vector<Path> folders = member_folders(workspace);
    check_folders(workspace, folders);
    const bool is_in_member = here != top.source_dir && contains(folders, here);
    for (const Path& folder : folders) {
      Membership& membership = add_member(folder, top).membership;
      membership.is_selected = !is_in_member || folder == here;
      if (is_in_member && folder == here) top.member_here = membership.name;
    }
  });
  selection.is_in_stack = true;
  selection.workspace_file = workspace.file;
  selection.is_another_members = [](const std::string&) { return true; };
  top.preset = preset::load_preset(selection);
  top.preset.name = "workspace";
  top.preset.description = "Each option goes to the members that have it";
  load_members(workspace, selection, top);
  add_siblings(checkouts_among(with_defaults(siblings, top.preset), top), selection, top);
  apply_tables(workspace, top);
}

void open_project(preset::Selection selection, const std::vector<Path>& siblings, Invocation& top) {
  selection.is_in_stack = !siblings.empty();
  top.preset = preset::load_preset(selection);
  const std::vector<Path> checkouts = checkouts_among(with_defaults(siblings, top.preset), top);
  if (checkouts.empty()) {
    for (const std::string& name : selection.profiles) check_profile(name, top.preset);
    return;
  }
  add_member(top.source_dir, top).preset = top.preset;
  selection.is_in_stack = true;
  selection.preset.clear();
  add_siblings(checkouts, selection, top);
  for (const Invocation& sibling : std::span(top.members).subspan(1))
    top.members[0].membership.needs.push_back(sibling.membership.name);
}

}  // namespace gpubuild::options
