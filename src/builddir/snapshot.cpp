#include "gpubuild/builddir/snapshot.hpp"

#include <charconv>

#include "gpubuild/base/format.hpp"
#include "gpubuild/base/os/system.hpp"
#include "gpubuild/model/cmake/listfile.hpp"

namespace gpubuild::builddir {
namespace {

using FileKind = os::FileStatus::Kind;

// In place of a stamp: of a folder among its parent's entries; and of what was written so lately
// that a further write could leave the same times.
constexpr uint64_t k_folder_stamp = 1;
constexpr uint64_t k_racy_stamp = 2;

uint64_t stamp_number(const std::optional<os::FileStatus>& status) {
  if (!status) return 0;
  uint64_t stamp = 0;
  for (const uint64_t part : {status->size, status->inode,
                              static_cast<uint64_t>(status->modified.time_since_epoch().count()),
                              static_cast<uint64_t>(status->changed.time_since_epoch().count())}) {
    stamp = (stamp ^ part) * 0x9e3779b97f4a7c15;
    stamp ^= stamp >> 32;
  }
  return stamp | 4;
}

bool is_racy(const os::FileStatus& status) {
  return std::max(status.changed, status.modified) == os::file_clock_now();
}

uint64_t take_hex(std::string_view& text) {
  uint64_t number = 0;
  const char* end = std::from_chars(text.data(), text.data() + text.size(), number, 16).ptr;
  text.remove_prefix(std::min(text.size(), static_cast<size_t>(end - text.data()) + 1));
  return number;
}

template <typename Entries>
auto place_of(Entries& entries, std::string_view name) {
  return std::lower_bound(
      entries.begin(), entries.end(), name,
      [](const Entry& entry, std::string_view key) { return key.compare(entry.name) > 0; });
}

template <typename Folders>
auto* entry_in(Folders& folders, const std::string& folder, std::string_view name) {
  const auto listing = folders.find(folder);
  decltype(&listing->second.entries[0]) entry = nullptr;
  if (listing == folders.end()) return entry;
  const auto found = place_of(listing->second.entries, name);
  return found != listing->second.entries.end() && found->name == name ? &*found : entry;
}

Entry file_entry(const std::string& folder, std::string name,
                 const std::optional<os::FileStatus>& status, const Entry* last, bool by_content) {
  constexpr uint64_t k_largest_hashed = 64 << 20;
  Entry entry{std::move(name), stamp_number(status)};
  if (!status) return entry;
  entry.times = *status;
  if (last != nullptr && last->digest != 0 && last->stamp == entry.stamp) {
    entry.digest = last->digest;
  } else if ((by_content || (last != nullptr && last->digest != 0) ||
              cmake::is_source(entry.name) || cmake::is_header(entry.name)) &&
             status->kind == FileKind::file && status->size <= k_largest_hashed) {
    if (is_racy(*status)) entry.stamp = k_racy_stamp;
    const std::string digest = os::content_digest(folder + "/" + entry.name);
    std::string_view start = std::string_view(digest).substr(0, 16);
    entry.digest = take_hex(start);
  }
  return entry;
}

Words names_in(const std::string& folder) {
  Words names;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    names.push_back(entry->path().filename().string());
  }
  std::sort(names.begin(), names.end());
  return names;
}

// What editors, Python and version control leave among the sources; and a run's redirected output.
bool is_litter(std::string_view name, bool may_be_output) {
  const auto ends = [&](std::string_view ending) { return name.ends_with(ending); };
  static constexpr std::string_view k_litter[] = {"~",    "#",    ".swp",      ".swo",
                                                  ".swx", ".git", ".egg-info", "__pycache__"};
  static constexpr std::string_view k_output[] = {".log", ".out", ".err"};
  return name.starts_with(".#") || name == "compile_commands.json" || find_where(k_litter, ends) ||
         (may_be_output && find_where(k_output, ends));
}

// `has` tells whether the folder has an entry of that name.
bool is_build_or_environment(const auto& has) {
  return has("CMakeCache.txt") || has(os::k_state_folder) || has("pyvenv.cfg");
}

auto among(const Words& sorted) {
  return
      [&](std::string_view name) { return std::binary_search(sorted.begin(), sorted.end(), name); };
}

// For a folder that may be too large to list.
auto on_disk_in(Path folder) {
  return [folder = std::move(folder)](std::string_view name) { return path_exists(folder / name); };
}

// Links to folders are followed only among a generator's inputs, since one may lead anywhere. Such
// a link, or a hidden folder, is otherwise only a name: what is read in it is added as that is
// seen.
class Walker {
public:
  Walker(const Snapshot& last, Snapshot& now) : m_last(last), m_now(now) {}

  // False if the folder is not one of sources.
  bool walk(const std::string& folder, bool is_input) {
    const Words names = names_in(folder);
    const bool is_top = m_entered.empty();
    if (!is_top && is_build_or_environment(among(names))) return false;
    is_input = is_input || m_now.input_folders.contains(folder);
    const os::FileStatus own = os::status_of(folder).value_or(os::FileStatus());
    if (contains(m_entered, std::pair(own.device, own.inode))) return true;  // a loop of links
    m_entered.emplace_back(own.device, own.inode);
    Listing listing;
    std::string path = folder + "/";
    for (const std::string& name : names) {
      path.replace(folder.size() + 1, std::string::npos, name);
      if (is_litter(name, is_top && !is_input) || m_now.left_out.contains(path)) continue;
      const auto status = os::status_of(path);
      if (!status || status->kind != FileKind::folder) {
        listing.entries.push_back(
            file_entry(folder, name, status, entry_in(m_last.sources, folder, name), is_input));
      } else if (name.starts_with('.') ? !is_input && !is_build_or_environment(on_disk_in(path))
                                       : (!is_input && is_link(path)) || walk(path, is_input)) {
        listing.entries.push_back({name, k_folder_stamp});
      }
    }
    m_entered.pop_back();
    m_now.sources[folder] = std::move(listing);
    return true;
  }

private:
  const Snapshot& m_last;
  Snapshot& m_now;
  std::vector<std::pair<uint64_t, uint64_t>> m_entered;
};

void restat(const std::string& folder, Listing& listing) {
  for (Entry& entry : listing.entries) {
    entry = file_entry(folder, entry.name, os::status_of(folder + "/" + entry.name), &entry, true);
  }
}

// `searcher` is the snapshot whose search folder this is; null for an include folder.
void relist(const std::string& folder, Names& names, const Snapshot* searcher) {
  const auto status = os::status_of(folder);
  if (stamp_number(status) == names.stamp && !names.text.empty()) return;
  names = {status && is_racy(*status) ? k_racy_stamp : stamp_number(status), "/"};
  const bool is_walked = searcher != nullptr && searcher->sources.contains(folder);
  for (const std::string& name : names_in(folder)) {
    if (!is_walked || ((name.starts_with('.') || is_litter(name, true)) &&
                       !searcher->left_out.contains(format("{}/{}", folder, name))))
      names.text.append(name) += '/';
  }
  if (searcher != nullptr) names.text = digest(names.text);
}

std::string commit_digest(const Path& source_dir) {
  const auto git = [&](const Words& words) {
    return os::capture({with({"git", "--no-optional-locks"}, words), source_dir},
                       std::chrono::seconds(30))
        .output;
  };
  const bool is_dirty = !git({"status", "--porcelain", "--untracked-files=no"}).empty();
  return digest(format("{} {}{}", is_dirty, git({"rev-parse", "HEAD", "--abbrev-ref", "HEAD"}),
                       git({"describe", "--tags", "--always"})));
}

void compare_listings(const std::string& folder, const Listing& last, const Listing& now,
                      bool is_in_sources, std::vector<FileChange>& changes) {
  using Kind = FileChange::Kind;
  const auto add = [&](const Entry& entry, Kind kind) {
    changes.push_back({folder + "/" + entry.name, kind, entry.times, is_in_sources});
  };
  auto old = last.entries.begin();
  for (const Entry& entry : now.entries) {
    for (; old != last.entries.end() && old->name < entry.name; ++old) {
      if (is_in_sources) add(*old, Kind::removed);
    }
    if (old == last.entries.end() || old->name != entry.name) {
      if (is_in_sources) add(entry, Kind::added);
      continue;
    }
    const bool has_same_content = old->digest != 0 && old->digest == entry.digest;
    if (old->stamp != entry.stamp || (old->stamp == k_racy_stamp && !has_same_content))
      add(entry, has_same_content ? Kind::touched : Kind::edited);
    ++old;
  }
  for (; is_in_sources && old != last.entries.end(); ++old) add(*old, Kind::removed);
}

}  // namespace

std::string Listing::to_text() const {
  std::string text;
  for (const Entry& entry : entries)
    text += format("{:x} {:x} {}/", entry.stamp, entry.digest, entry.name);
  return text;
}

Listing Listing::from_text(std::string_view text) {
  Listing listing;
  while (!text.empty()) {
    const uint64_t stamp = take_hex(text);
    const uint64_t digest = take_hex(text);
    const auto [name, rest] = split_once(text, "/");
    listing.entries.push_back({std::string(name), stamp, digest});
    text = rest;
  }
  return listing;
}

void Snapshot::add_file(const std::string& file) {
  const size_t slash = file.rfind('/');
  if (slash == std::string::npos || left_out.contains(file)) return;
  const std::string folder = file.substr(0, slash);
  const std::string name = file.substr(slash + 1);
  Entry* known = entry_in(sources, folder, name);
  if (known != nullptr ? known->digest != 0 : entry_in(others, folder, name) != nullptr) return;
  const auto status = os::status_of(file);
  if (status && status->kind == FileKind::folder) return;
  const Entry entry = file_entry(folder, name, status, nullptr, true);
  if (known == nullptr) {
    std::vector<Entry>& entries = others[folder].entries;
    entries.insert(place_of(entries, name), entry);
  } else if (known->stamp == stamp_number(status)) {
    *known = entry;
  }
}

void Snapshot::add_include_folder(const std::string& folder) {
  if (!sources.contains(folder) && !include_folders.contains(folder))
    relist(folder, include_folders[folder], nullptr);
}

void Snapshot::add_search_folder(const std::string& folder) {
  if (!sources.contains(folder)) add_listed_folder(folder);
}

void Snapshot::add_listed_folder(const std::string& folder) {
  if (!search_folders.contains(folder)) relist(folder, search_folders[folder], this);
}

void Snapshot::take_scope_from(const Snapshot& other) {
  for (const auto& [folder, listing] : other.others) {
    for (const Entry& entry : listing.entries) {
      if (entry_in(others, folder, entry.name) == nullptr) add_file(folder + "/" + entry.name);
    }
  }
  for (const auto& [folder, names] : other.include_folders) add_include_folder(folder);
}

Words folders_to_watch(const Snapshot& snapshot) {
  constexpr size_t k_most_unwalked = 4096;
  Words folders;
  for (const auto& [folder, listing] : snapshot.sources) {
    for (const Entry& entry : listing.entries) {
      if (entry.stamp != k_folder_stamp) continue;
      std::string path = format("{}/{}", folder, entry.name);
      if (!snapshot.sources.contains(path)) folders.push_back(std::move(path));
    }
  }
  std::set<Path> entered;  // links may form a loop
  for (size_t at = 0; at < folders.size() && folders.size() < k_most_unwalked; ++at) {
    const Path real = real_path(folders[at]);
    if (!entered.insert(real).second || is_build_or_environment(on_disk_in(real))) continue;
    std::error_code error;
    for (std::filesystem::directory_iterator entry(folders[at], error), end;
         !error && entry != end && folders.size() < k_most_unwalked; entry.increment(error)) {
      std::error_code ignored;
      if (entry->is_directory(ignored) && !is_litter(entry->path().filename().string(), false))
        folders.push_back(entry->path().generic_string());
    }
  }
  for (const auto& [folder, listing] : snapshot.sources) folders.push_back(folder);
  return folders;
}

// Git changes a reference by renaming a lock file, which gives the folder a new time.
Words git_folders(const Path& source_dir) {
  Path top = source_dir;
  while (!path_exists(top / ".git")) {
    if (!top.has_relative_path()) return {};
    top = top.parent_path();
  }
  Path own = top / ".git";
  if (is_file(own))  // a worktree or a submodule
    own = absolute_from(top, trim(split_once(read_file(own).value_or(""), ":").second));
  const Path common = absolute_from(own, trim(read_file(own / "commondir").value_or(".")));
  Words folders{own.generic_string()};
  for (const Path& folder :
       {common, common / "reftable", common / "refs/heads", common / "refs/tags"})
    append_new(folders, folder.generic_string());
  return folders;
}

Snapshot take_snapshot(const Snapshot& last, AskGit ask) {
  Snapshot now{.source_dir = last.source_dir,
               .input_folders = last.input_folders,
               .left_out = last.left_out,
               .others = last.others,
               .include_folders = last.include_folders,
               .search_folders = last.search_folders,
               .commit = last.commit,
               .has_hidden_folders = true};
  Walker walker(last, now);
  walker.walk(now.source_dir.generic_string(), false);
  for (const std::string& folder : now.input_folders) {
    if (!now.sources.contains(folder)) walker.walk(folder, true);
  }
  for (auto& [folder, listing] : now.others) restat(folder, listing);
  for (auto& [folder, names] : now.include_folders) relist(folder, names, nullptr);
  for (auto& [folder, names] : now.search_folders) relist(folder, names, &now);

  for (const std::string& folder : git_folders(now.source_dir)) {
    const auto status = os::status_of(folder);
    now.git_stamp += format("{:x} ", status && is_racy(*status) ? 0 : stamp_number(status));
  }
  if (now.git_stamp.empty()) {
    now.commit.clear();
  } else if (ask == AskGit::always || now.git_stamp != last.git_stamp ||
             now.sources != last.sources) {
    now.commit = commit_digest(now.source_dir);
  }
  return now;
}

void accept_changes_below(const Path& folder, Snapshot& snapshot) {
  const std::string top = folder.generic_string();
  for (auto& [name, listing] : snapshot.others) {
    if (lies_in(name, top)) restat(name, listing);
  }
  for (auto& [name, names] : snapshot.include_folders) {
    if (lies_in(name, top)) relist(name, names, nullptr);
  }
}

Differences differences(const Snapshot& last, const Snapshot& now) {
  Differences found{.commit = !last.sources.empty() && last.commit != now.commit};
  std::set<std::string> new_paths;
  for (const auto& [folder, listing] : now.sources) {
    const size_t before = found.files.size();
    if (const auto old = last.sources.find(folder); old != last.sources.end()) {
      compare_listings(folder, old->second, listing, true, found.files);
    } else if (new_paths.contains(folder)) {
      compare_listings(folder, {}, listing, true, found.files);
    }
    for (size_t at = before; at < found.files.size(); ++at) new_paths.insert(found.files[at].path);
  }
  std::erase_if(found.files, [&](const FileChange& change) {
    const size_t slash = change.path.rfind('/');
    const auto is_hidden_folder = [&] {
      const Entry* entry =
          entry_in(now.sources, change.path.substr(0, slash), change.path.substr(slash + 1));
      return entry != nullptr && entry->stamp == k_folder_stamp && entry->name.starts_with('.');
    };
    return last.left_out.contains(change.path) || now.left_out.contains(change.path) ||
           (!last.has_hidden_folders && is_hidden_folder());
  });
  for (const auto& [folder, listing] : now.others) {
    if (const auto old = last.others.find(folder); old != last.others.end())
      compare_listings(folder, old->second, listing, false, found.files);
  }
  for (const auto& [folder, names] : now.include_folders) {
    const auto old = last.include_folders.find(folder);
    if (old == last.include_folders.end() || old->second.text == names.text) continue;
    const Words before = split(old->second.text, "/");
    const Words after = split(names.text, "/");
    std::set_symmetric_difference(before.begin(), before.end(), after.begin(), after.end(),
                                  std::back_inserter(found.include_names));
  }
  for (const auto& [folder, names] : now.search_folders) {
    const auto old = last.search_folders.find(folder);
    if (old != last.search_folders.end() && old->second.text != names.text)
      found.search_folders.push_back(folder);
  }
  return found;
}

}  // namespace gpubuild::builddir
