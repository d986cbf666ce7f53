#include "gpubuild/builddir/remover.hpp"

#include "gpubuild/builddir/ownership.hpp"

namespace gpubuild::builddir {

Remover::Remover(const Path& build_dir, Mode mode)
    : m_build_dir(build_dir), m_real_build_dir(real_path(absolute_here(build_dir))), m_mode(mode) {}

bool Remover::reaches(const Path& path) const {
  return path.has_filename() && path.filename() != ".." && path.filename() != "." &&
         is_within(real_path(std::filesystem::absolute(path).parent_path()), m_real_build_dir);
}

void Remover::remove_file(const Path& file) {
  std::error_code error;
  const auto size = is_link(file) ? 0 : std::filesystem::file_size(file, error);
  m_bytes += error ? 0 : static_cast<int64_t>(size);
  m_removed.push_back(file);
  if (!only_lists()) remove_tree(file);
}

void Remover::remove_own(const Path& path) {
  if (!(is_link(path) || path_exists(path)) || !reaches(path)) return;
  if (!is_plain_folder(path)) return remove_file(path);
  for (const Path& file : files_below(path)) remove_file(file);
  if (!only_lists()) remove_tree(path);
}

bool Remover::remove_made(const Path& path, const MadeFiles& made) {
  if (!is_plain_folder(path)) {
    if (!made.includes(path)) return false;
    remove_file(path);
    return true;
  }
  bool is_empty = true;
  for (const Path& entry : list_folder(path)) {
    if (made.outputs().contains(entry) || !remove_made(entry, made)) is_empty = false;
  }
  std::error_code ignored;
  return is_empty && (only_lists() || std::filesystem::remove(path, ignored));
}

bool Remover::remove_output(const Path& output, const MadeFiles& made) {
  if (!is_link(output) && !path_exists(output)) return true;
  if (!reaches(output)) return false;
  if (remove_made(output, made)) return true;
  if (!is_plain_folder(output)) m_spared.push_back(output);
  return false;
}

void Remover::remove_empty_folders(Path folder, const Path& top) const {
  std::error_code ignored;
  while (folder != top && is_within(folder, top) && is_plain_folder(folder) && reaches(folder) &&
         !only_lists() && std::filesystem::remove(folder, ignored)) {
    folder = folder.parent_path();
  }
}

void remove_state(const Path& build_dir, std::string_view name) {
  Remover(state_folder(build_dir)).remove_own(state_folder(build_dir) / name);
}

}  // namespace gpubuild::builddir
