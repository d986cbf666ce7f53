#include "folder_digests.hpp"

#include "gpubuild/base/files.hpp"
#include "gpubuild/base/hash.hpp"
#include "gpubuild/base/os/file.hpp"
#include "gpubuild/builddir/ownership.hpp"
#include "gpubuild/builddir/records.hpp"

namespace gpubuild::builddir {
namespace {

constexpr std::string_view k_folders_record = "folders.json";

bool is_litter(const std::string& name) {
  static const Words k_patterns = split(".git .hg .svn __pycache__ *.egg-info .*.sw? *~ .#* #*#");
  return find_where(k_patterns, [&](const auto& one) { return matches_pattern(name, one); });
}

void add_inputs(const Path& folder, const std::vector<Path>& left_out, std::vector<Path>& entered,
                std::vector<Path>& files) {
  if (contains(entered, real_path(folder))) return;  // a loop of links
  entered.push_back(real_path(folder));
  for (const Path& entry : list_folder(folder)) {
    if (is_litter(entry.filename().string()) || contains(left_out, entry)) continue;
    if (!is_folder(entry)) {
      if (entry.filename() != "compile_commands.json") files.push_back(entry);
    } else if (!path_exists(entry / "CMakeCache.txt") && !path_exists(state_folder(entry))) {
      add_inputs(entry, left_out, entered, files);
    }
  }
  entered.pop_back();
}

}  // namespace

std::vector<Path> input_files(const Path& folder, const std::vector<Path>& left_out) {
  if (is_file(folder)) return {folder};
  std::vector<Path> entered;
  std::vector<Path> files;
  add_inputs(folder, left_out, entered, files);
  return files;
}

FolderDigests::FolderDigests(const Path& build_dir) : m_build_dir(build_dir) {
  read_state(build_dir, k_folders_record,
             [&](const Json& json) { m_known = pairs_from(json.at("digests")); });
}

std::string FolderDigests::of(const Path& folder, const std::vector<Path>& left_out) {
  const std::vector<Path> files = input_files(folder, left_out);
  const auto over_all = [&](std::string (*describe)(const Path&)) {
    std::string text;
    for (const Path& file : files) text += format("{}\n{}\n", file, describe(file));
    return strong_digest(text);
  };
  const std::string stamps = over_all(os::file_stamp);
  return m_used[stamps] =
             m_known.contains(stamps) ? m_known.at(stamps) : over_all(os::content_digest);
}

void FolderDigests::save() const {
  constexpr size_t k_most_kept = 500;
  const TextMap all = overlaid(m_known, m_used);
  if (all != m_known) {
    write_state(m_build_dir, k_folders_record,
                {{"digests", as_pairs(all.size() > k_most_kept ? m_used : all)}});
  }
}

}  // namespace gpubuild::builddir
