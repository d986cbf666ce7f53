// Whole files and paths.
#pragma once

#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gpubuild/base/filesystem.hpp"

namespace gpubuild {

using Path = std::filesystem::path;

// At most `limit` bytes of the file, or nothing if it cannot be read.
std::optional<std::string> read_file(const Path& file,
                                     size_t limit = std::numeric_limits<size_t>::max());
// Reads the file and removes it. Empty if it cannot be read.
std::string take_file(const Path& file);

// Replaces the file in one step, creating its folder: a reader sees the old or the new contents.
// Throws, leaving the old file, when that fails.
void write_file(const Path& file, std::string_view contents);
// For a file that the user has named: writes to where a link leads, and into a device or a pipe.
void write_through(const Path& file, std::string_view contents);

// These never throw; what cannot be examined does not exist.
bool path_exists(const Path& path);
bool is_folder(const Path& path);
bool is_file(const Path& path);
// A symbolic link, or a junction on Windows.
bool is_link(const Path& path);
// A folder, and not a link to one.
bool is_plain_folder(const Path& path);
// The folder's entries, sorted.
std::vector<Path> list_folder(const Path& folder);
// The files and links at any depth. Follows no link, and enters only folders that `enters` accepts.
std::vector<Path> files_below(const Path& folder,
                              const std::function<bool(const Path&)>& enters = {});

// The path made absolute from `base`, without ".", ".." or a trailing separator.
Path absolute_from(const Path& base, const Path& path);
// The same, from the working directory.
Path absolute_here(const Path& path);
// As in C:/x or C:\x, on any system.
bool has_drive_letter(std::string_view name);
// The absolute path with its links resolved, as far as it exists.
Path real_path(const Path& path);
// The path or its closest ancestor that exists.
Path nearest_existing(Path path);
// Whether `path` is `folder` or lies below it, going by the names alone.
bool is_within(const Path& path, const Path& folder);
// The same for names that are normal already, which is much quicker.
inline bool lies_in(std::string_view path, std::string_view folder) {
  return path.starts_with(folder) && (path.size() == folder.size() || path[folder.size()] == '/');
}

// Both throw an Error that names the path. Removing follows no link.
void make_folder(const Path& folder);
void remove_tree(const Path& path);

// File name patterns.

// '*' is any run of characters and '?' is any one.
bool matches_pattern(std::string_view name, std::string_view pattern);

// The paths that exist and match, sorted. A part that is "**" stands for any folders, and does not
// follow links. The pattern is absolute.
std::vector<Path> glob(const Path& pattern);

// The one match. Throws a host error that lists the candidates if there is none or several.
Path only_match(const Path& pattern);

}  // namespace gpubuild
