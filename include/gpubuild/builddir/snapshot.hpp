// The files that a clean build would see, at one moment: every name in the sources, the files
// outside them that CMake, a compiler or a linker has read, the names in the folders that those
// search, and the commit.
//
// A file is known by a stamp of its size, times and inode, so one that is replaced by an older file
// shows too. Sources, and whatever else is known to be read, also have a digest, which is made anew
// only when the stamp differs. So a file that is merely touched, or unpacked again, is not edited.
//
// A snapshot holds its own scope: the next one is taken of the same places.
#pragma once

#include <map>
#include <set>

#include "gpubuild/base/os/file.hpp"
#include "gpubuild/base/text.hpp"

namespace gpubuild::builddir {

struct Entry {
  std::string name;
  uint64_t stamp = 0;   // 0 for a file that is missing
  uint64_t digest = 0;  // 0 unless the file is compared by content
  os::FileTimes times;  // not stored

  bool operator==(const Entry& other) const {
    return name == other.name && stamp == other.stamp && digest == other.digest;
  }
};

// Some entries of one folder, sorted by name. As a record it is one text, which is quick to parse.
struct Listing {
  std::vector<Entry> entries;

  std::string to_text() const;
  static Listing from_text(std::string_view text);
  bool operator==(const Listing&) const = default;
};

// The names in a folder, which is listed again only when its own stamp differs.
struct Names {
  uint64_t stamp = 0;
  std::string text;  // each before a slash; of a search folder, only their digest

  bool operator==(const Names&) const = default;
  static void fields(auto& self, auto&& field) {
    field("stamp", self.stamp);
    field("text", self.text);
  }
};

struct Snapshot {
  Path source_dir;
  std::set<std::string> input_folders;  // of generators, anywhere: walked, and compared by content
  std::set<std::string> left_out;       // what builds and installs write among the sources

  std::map<std::string, Listing> sources;  // each folder that is walked, whole
  std::map<std::string, Listing> others;   // single files, by their folder
  std::map<std::string, Names> include_folders;
  std::map<std::string, Names> search_folders;  // of CMake's find commands and globs
  std::string git_stamp;                        // changes whenever git moves HEAD or a tag
  std::string commit;                           // a digest, with the tags and whether it is dirty
  bool has_hidden_folders = false;              // earlier releases left out even their names

  // Each of these widens the scope, and takes what is there now as unchanged.
  void add_file(const std::string& file);
  void add_include_folder(const std::string& folder);
  void add_search_folder(const std::string& folder);
  // For a folder that a glob lists. Of a walked one, that adds the names which the walk passes
  // over.
  void add_listed_folder(const std::string& folder);
  // Adds the single files and include folders that only `other` has.
  void take_scope_from(const Snapshot& other);

  bool operator==(const Snapshot&) const = default;
  static void fields(auto& self, auto&& field) {
    field("source_dir", self.source_dir);
    field("input_folders", self.input_folders);
    field("left_out", self.left_out);
    field("sources", self.sources);
    field("others", self.others);
    field("include_folders", self.include_folders);
    field("search_folders", self.search_folders);
    field("git_stamp", self.git_stamp);
    field("commit", self.commit);
    field("has_hidden_folders", self.has_hidden_folders);
  }
};

// With `if_changed`, git is asked for the commit only if its folders or the sources have changed.
enum class AskGit { if_changed, always };
Snapshot take_snapshot(const Snapshot& last, AskGit ask = AskGit::if_changed);
// Takes what has happened below the folder as seen.
void accept_changes_below(const Path& folder, Snapshot& snapshot);
// Where a read of the sources can be seen: the walked folders, and the hidden and linked ones below
// them. Those may be of any size, so only the nearest thousands are taken.
Words folders_to_watch(const Snapshot& snapshot);
// The repository's folders that hold HEAD and the tags. Empty outside a repository.
Words git_folders(const Path& source_dir);

struct FileChange {
  enum class Kind { added, removed, edited, touched };

  std::string path;
  Kind kind = Kind::edited;
  os::FileTimes times;
  bool is_in_sources = true;
};

struct Differences {
  std::vector<FileChange> files;
  Words include_names;   // that have come or gone in an include folder
  Words search_folders;  // whose names differ
  bool commit = false;

  bool empty() const {
    return files.empty() && include_names.empty() && search_folders.empty() && !commit;
  }
};

// A pure function. What only one of the two has in its scope is no difference.
Differences differences(const Snapshot& last, const Snapshot& now);

}  // namespace gpubuild::builddir
