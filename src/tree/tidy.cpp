#include "gpubuild/tree/tidy.hpp"

#include <set>

#include "gpubuild/cmake/cache.hpp"
#include "gpubuild/tree/ownership.hpp"
#include "gpubuild/util/glob.hpp"
#include "gpubuild/util/units.hpp"

namespace gpubuild::tree {
namespace {

namespace fs = std::filesystem;

int64_t size_of(const Path& path) {
  if (is_link(path)) return 0;
  int64_t bytes = is_file(path) ? static_cast<int64_t>(fs::file_size(path)) : 0;
  for (const Path& entry : list_folder(path)) bytes += size_of(entry);
  return bytes;
}

// An object outside CMakeFiles is a product, such as a kernel or something installed.
int64_t remove_below(const Path& folder, const Words& patterns, bool holds_objects) {
  int64_t bytes = 0;
  for (const Path& entry : list_folder(folder)) {
    const std::string name = entry.filename().string();
    const bool is_object =
        holds_objects && contains(Words{".o", ".obj", ".gch", ".pch"}, entry.extension().string());
    if (is_object || find_where(patterns, [&](const std::string& pattern) {
          return matches_pattern(name, pattern);
        })) {
      bytes += size_of(entry);
      remove_tree(entry);
    } else if (is_plain_folder(entry)) {
      bytes += remove_below(entry, patterns, holds_objects || name == "CMakeFiles");
    }
  }
  return bytes;
}

}  // namespace

void prune_installed(const Path& build_dir, const Path& build_root, const std::string& destdir,
                     const Say& say) {
  const Path root = real_path(build_root);
  const auto is_in_build_tree = [&](const Path& file) {
    return is_within(real_path(file.parent_path()), root);
  };
  const Path prefix = cmake::install_destination(build_dir, destdir);
  if (!is_within(real_path(prefix), root)) return;

  std::set<std::string> installed;
  for (const std::string& name :
       split(read_file(build_dir / "install_manifest.txt").value_or(""), "\n"))
    installed.insert(cmake::staged(destdir, name));
  const Path record = state_folder(build_dir) / format("installed-{}.txt", digest(prefix.string()));
  for (const std::string& file : split(read_file(record).value_or(""), "\n")) {
    std::error_code ignored;
    if (installed.contains(file) || !is_in_build_tree(file) || !fs::remove(file, ignored)) continue;
    say("-- No longer installed: " + file);
    for (Path folder = Path(file).parent_path(); folder != prefix && is_within(folder, prefix) &&
                                                 !is_link(folder) && fs::remove(folder, ignored);) {
      folder = folder.parent_path();
    }
  }
  write_file(record, join({installed.begin(), installed.end()}, "\n"));
}

void remove_intermediates(const Path& build_dir, const Words& patterns, const Say& say) {
  if (!is_folder(state_folder(build_dir)))
    throw usage_error(format("{} is not one of gpubuild's build directories", build_dir));
  say(format("freed {}", format_size(remove_below(build_dir, patterns, false))));
}

}  // namespace gpubuild::tree
