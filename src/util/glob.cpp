#include "gpubuild/util/glob.hpp"

#include "gpubuild/util/error.hpp"

namespace gpubuild {
namespace {

void add_folders_below(const Path& folder, std::vector<Path>& folders) {
  folders.push_back(folder);
  for (const Path& entry : list_folder(folder)) {
    if (is_plain_folder(entry)) add_folders_below(entry, folders);
  }
}

}  // namespace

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
