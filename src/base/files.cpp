#include "gpubuild/base/files.hpp"

#include <array>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <random>

#include "gpubuild/base/error.hpp"

namespace gpubuild {
namespace {

void add_folders_below(const Path& folder, std::vector<Path>& folders) {
  folders.push_back(folder);
  for (const Path& entry : list_folder(folder)) {
    if (is_plain_folder(entry)) add_folders_below(entry, folders);
  }
}

}  // namespace

namespace fs = std::filesystem;

std::optional<std::string> read_file(const Path& file, size_t limit) {
  std::ifstream stream(file, std::ios::binary);
  if (!stream) return std::nullopt;
  std::string contents;
  std::array<char, 16384> block;
  while (stream && contents.size() < limit) {
    stream.read(block.data(), block.size());
    contents.append(block.data(),
                    std::min(static_cast<size_t>(stream.gcount()), limit - contents.size()));
  }
  if (stream.bad()) return std::nullopt;
  return contents;
}

std::string take_file(const Path& file) {
  std::string bytes = read_file(file).value_or("");
  std::error_code ignored;
  fs::remove(file, ignored);
  return bytes;
}

void write_file(const Path& file, std::string_view contents) {
  if (file.has_parent_path()) make_folder(file.parent_path());
  const Path temporary = format("{}.{:x}.tmp", file, std::random_device()());
  std::ofstream stream(temporary, std::ios::binary);
  stream.write(contents.data(), static_cast<std::streamsize>(contents.size()));
  stream.close();
  std::error_code error;
  std::error_code ignored;
  if (stream) {
    if (is_file(file)) fs::permissions(temporary, fs::status(file).permissions(), ignored);
    fs::rename(temporary, file, error);
  } else {
    error.assign(errno != 0 ? errno : EIO, std::generic_category());
  }
  if (error) {
    fs::remove(temporary, ignored);
    throw failure(format("cannot write {}: {}", file, error.message()));
  }
}

void write_through(const Path& file, std::string_view contents) {
  if (file.has_parent_path()) make_folder(file.parent_path());
  std::ofstream stream(file, std::ios::binary);
  stream.write(contents.data(), static_cast<std::streamsize>(contents.size()));
  stream.close();
  if (!stream) throw failure(format("cannot write {}: {}", file, std::strerror(errno)));
}

bool path_exists(const Path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

bool is_folder(const Path& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

bool is_file(const Path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

bool is_plain_folder(const Path& path) {
  return is_folder(path) && !is_link(path);
}

std::vector<Path> list_folder(const Path& folder) {
  std::vector<Path> entries;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    entries.push_back(entry->path());
  }
  std::sort(entries.begin(), entries.end());
  return entries;
}

std::vector<Path> files_below(const Path& folder, const std::function<bool(const Path&)>& enters) {
  std::vector<Path> files;
  for (const Path& entry : list_folder(folder)) {
    if (!is_plain_folder(entry)) {
      files.push_back(entry);
    } else if (!enters || enters(entry)) {
      append(files, files_below(entry, enters));
    }
  }
  return files;
}

Path absolute_from(const Path& base, const Path& path) {
  // A drive letter is absolute here too, for plans made for a Windows host.
  const Path normal = (has_drive_letter(path.string()) ? path : base / path).lexically_normal();
  return normal.has_filename() ? normal : normal.parent_path();
}

Path absolute_here(const Path& path) {
  return absolute_from(fs::current_path(), path);
}

bool has_drive_letter(std::string_view name) {
  return name.size() > 2 && is_letter(name[0]) && name[1] == ':' &&
         (name[2] == '/' || name[2] == '\\');
}

Path nearest_existing(Path path) {
  while (!path_exists(path) && path.has_relative_path()) path = path.parent_path();
  return path;
}

bool is_within(const Path& path, const Path& folder) {
  return std::mismatch(folder.begin(), folder.end(), path.begin(), path.end()).first ==
         folder.end();
}

void make_folder(const Path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) throw failure(format("cannot create {}: {}", folder, error.message()));
}

bool matches_pattern(std::string_view name, std::string_view pattern) {
  size_t at = 0;
  size_t star = std::string_view::npos;
  size_t resume = 0;
  for (size_t next = 0; next < name.size();) {
    if (at < pattern.size() && pattern[at] == '*') {
      star = ++at;
      resume = next;
    } else if (at < pattern.size() && (pattern[at] == '?' || pattern[at] == name[next])) {
      ++at;
      ++next;
    } else if (star != std::string_view::npos) {
      at = star;
      next = ++resume;
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('*', at) == std::string_view::npos;
}

std::vector<Path> glob(const Path& pattern) {
  std::vector<Path> found{pattern.root_path()};
  for (const Path& part : pattern.relative_path()) {
    std::vector<Path> next;
    for (const Path& folder : found) {
      if (part == "**") {
        add_folders_below(folder, next);
      } else if (path_exists(folder / part)) {
        next.push_back(folder / part);
      } else if (part.string().find_first_of("*?") != std::string::npos) {
        for (const Path& entry : list_folder(folder)) {
          if (matches_pattern(entry.filename().string(), part.string())) next.push_back(entry);
        }
      }
    }
    std::sort(next.begin(), next.end());
    next.erase(std::unique(next.begin(), next.end()), next.end());
    found = std::move(next);
  }
  return found;
}

Path only_match(const Path& pattern) {
  const std::vector<Path> found = glob(pattern);
  if (found.size() == 1) return found[0];
  std::string message = format("expected exactly one {}, but there {}", pattern,
                               found.empty() ? "is none" : "are several:");
  for (const Path& candidate : found) message += format("\n  {}", candidate);
  throw host_error(message, found.empty() ? "install it, or name the right folder"
                                          : "name a folder that holds only one");
}

}  // namespace gpubuild
