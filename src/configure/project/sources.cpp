#include "gpubuild/configure/project/sources.hpp"

#include "gpubuild/base/units.hpp"
#include "gpubuild/model/cmake/listfile.hpp"
#include "gpubuild/model/project/patterns.hpp"

namespace gpubuild::project {
namespace {

bool has_word_of(const Path& path, const Words& wanted) {
  const Words words = words_of(path.stem().string());
  return find_where(words, [&](const std::string& word) { return contains(wanted, word); });
}

// The project's files, sorted. Build directories, other repositories and the folders whose names
// have a word of `left_out` are skipped.
std::vector<Path> own_files(const Path& source_dir, const Words& left_out) {
  std::vector<Path> files = files_below(source_dir, [&](const Path& folder) {
    return !folder.filename().string().starts_with('.') && !has_word_of(folder, left_out) &&
           !path_exists(folder / ".git") && !path_exists(folder / "CMakeCache.txt") &&
           !path_exists(folder / "CMakeFiles") && !path_exists(folder / "pyvenv.cfg");
  });
  std::sort(files.begin(), files.end());
  return files;
}

// Whether the CMakeLists.txt of the file's folder, or of one above, has its name or a pattern for
// it.
bool is_named_to_cmake(const Path& file, const Path& source_dir) {
  for (Path folder = file.parent_path(); is_within(folder, source_dir);
       folder = folder.parent_path()) {
    const std::string text = read_file(folder / "CMakeLists.txt", 4 * k_mebibyte).value_or("");
    if (has_text(text, file.filename().string()) || has_text(text, "*" + file.extension().string()))
      return true;
    if (folder == folder.root_path()) break;
  }
  return false;
}

// Whether the line launches a kernel. Strings and comments do not count, since a project that
// generates kernels has launches in those.
bool is_launch(std::string_view line) {
  const std::string_view code = split_once(line, "//").first;
  const std::string_view plain = has_text(code, "#include") ? code : split_once(code, "\"").first;
  return find_where(patterns().launches, [&](const auto& sign) { return has_text(plain, sign); });
}

}  // namespace

Path first_gpu_source(const Path& source_dir) {
  const Words left_out = with(patterns().clients, patterns().other_folders);
  for (const Path& file : own_files(source_dir, left_out)) {
    if ((file.extension() == ".cu" || file.extension() == ".hip") && !has_word_of(file, left_out) &&
        is_named_to_cmake(file, source_dir))
      return file;
  }
  return {};
}

bool launches_kernel(const Path& file) {
  if (!cmake::is_source(file) && !cmake::is_header(file)) return false;
  const std::string text = read_file(file, 4 * k_mebibyte).value_or("");
  const std::vector<std::string_view> all = lines(text);
  return std::any_of(all.begin(), all.end(), is_launch);
}

bool launches_kernels(const Path& source_dir) {
  const std::vector<Path> files = own_files(source_dir, {});
  return find_where(files, launches_kernel);
}

}  // namespace gpubuild::project
