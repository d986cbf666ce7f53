#include "gpubuild/builddir/remover.hpp"

#include "gpubuild/base/os/file.hpp"
#include "gpubuild/builddir/directory.hpp"

namespace gpubuild::builddir {
namespace {

bool is_there(const Path& path) {
  return os::times_of(path).has_value();
}

}  // namespace

std::string stamp_of(const Path& file) {
  std::error_code ignored;
  return is_link(file) ? "link " + std::filesystem::read_symlink(file, ignored).generic_string()
                       : os::file_stamp(file);
}

bool has_stamp(const Path& file, std::string_view stamp) {
  const std::string now = stamp_of(file);
  return !stamp.empty() && (now == stamp || now == format("{}.0", split_once(stamp, ".").first));
}

Remover::Remover(const Path& folder, Mode mode)
    : m_folder(folder), m_real_folder(real_path(absolute_here(folder))), m_mode(mode) {}

bool Remover::reaches(const Path& path) const {
  if (!path.has_filename() || path.filename() == ".." || path.filename() == ".") return false;
  Path parent = real_path(std::filesystem::absolute(path).parent_path());
  if (!is_within(parent, m_real_folder)) return false;
  for (; parent != m_real_folder; parent = parent.parent_path()) {
    if (path_exists(parent / ".git")) return false;
  }
  return true;
}

void Remover::count(const Path& file) {
  const auto status = os::status_of(file.string(), os::Links::keep);
  if (status && status->kind == os::FileStatus::Kind::file)
    m_bytes += static_cast<int64_t>(status->size);
  m_removed.push_back(file);
}

void Remover::remove_own(const Path& path) {
  if (!is_there(path) || !reaches(path)) return;
  for (const Path& file : is_plain_folder(path) ? files_below(path) : std::vector{path})
    count(file);
  if (!only_lists()) remove_tree(path);
}

bool Remover::remove_unchanged(const Path& file, std::string_view stamp) {
  if (!is_there(file)) return true;
  if (is_plain_folder(file) || !has_stamp(file, stamp) || !reaches(file)) return false;
  remove_own(file);
  return true;
}

Path Remover::set_aside(const Path& path, const Path& build_dir) {
  if (!is_there(path) || !reaches(path)) return {};
  const Path top = state_folder(build_dir) / k_aside_folder;
  const Path name = path.lexically_relative(m_folder);
  Path target = top / name;
  for (int copy = 2; is_there(target) || !is_folder(nearest_existing(target)); ++copy)
    target = top / format("copy-{}", copy) / name;
  if (only_lists()) return target;
  make_folder(target.parent_path());
  std::error_code error;
  std::filesystem::rename(path, target, error);
  if (!error) return target;
  if (is_plain_folder(path)) throw std::filesystem::filesystem_error("cannot move", path, error);
  // A prefix may be on another file system.
  std::filesystem::copy(path, target, std::filesystem::copy_options::copy_symlinks);
  remove_tree(path);
  return target;
}

void Remover::remove_empty_folders(Path folder,
                                   const std::function<bool(const Path&)>& may_go) const {
  std::error_code ignored;
  while (!only_lists() && is_plain_folder(folder) && reaches(folder) && may_go(folder) &&
         std::filesystem::remove(folder, ignored)) {
    folder = folder.parent_path();
  }
}

void remove_state(const Path& build_dir, std::string_view name) {
  const Path path = state_folder(build_dir) / name;
  if (is_there(path)) Remover(state_folder(build_dir)).remove_own(path);
}

// A preset must not be able to empty a folder by a slip, so only gpubuild's own are removed whole.
void remove_matching(const Words& patterns) {
  static const Words k_signs_of_sources{"CMakeLists.txt", "gpubuild.toml", ".git"};
  const std::string hint = "nothing was removed; correct the step's pattern";
  std::vector<Path> paths;
  for (const std::string& pattern : patterns) {
    for (const Path& path : glob(std::filesystem::absolute(pattern))) {
      if (is_plain_folder(path) && path.parent_path().filename() != os::k_state_folder)
        throw failure(format("{} is a folder, and only files are removed", path), hint);
      if (contains(k_signs_of_sources, path.filename().string()) &&
          path.filename() != Path(pattern).filename()) {
        throw failure(format("{} also matches files of the project, such as {}", pattern, path),
                      hint);
      }
      paths.push_back(path);
    }
  }
  for (const Path& path : paths) Remover(path.parent_path()).remove_own(path);
}

std::string describe_set_aside(const std::vector<Path>& files, const Path& build_dir) {
  constexpr size_t k_most_named = 5;
  Words names;
  for (const Path& file : files)
    names.push_back(file.lexically_relative(build_dir).generic_string());
  return format(
      "moved out of the build's way, and not deleted: {}\n  {} in {}, which you may remove",
      first_few(names, k_most_named), names.size() == 1 ? "it is" : "they are",
      state_folder(build_dir) / k_aside_folder);
}

}  // namespace gpubuild::builddir
