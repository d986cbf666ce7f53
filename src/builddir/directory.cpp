#include "gpubuild/builddir/directory.hpp"

#include "gpubuild/base/os/system.hpp"
#include "gpubuild/model/cmake/cache.hpp"
#include "gpubuild/model/cmake/presets.hpp"
#include "gpubuild/model/cmake/project.hpp"

namespace gpubuild::builddir {
namespace {

// The first file that may be a user's. Empty folders do not count, since a failed script leaves
// some. Nor does a state folder: a workspace keeps its lock and its log in any folder that it is
// given.
std::optional<Path> first_file(const Path& folder) {
  for (const Path& entry : list_folder(folder)) {
    if (entry.filename() == os::k_state_folder) continue;
    if (!is_plain_folder(entry)) return entry;
    if (auto file = first_file(entry)) return file;
  }
  return std::nullopt;
}

// Another checkout is the same project, and so is this one after a move.
bool is_same_project(const Owner& owner, const Path& build_dir, const std::string& project_name) {
  std::string name = lookup(cmake::read_cache(build_dir), "CMAKE_PROJECT_NAME");
  if (name.empty()) name = cmake::read_project(owner.source_dir, cmake::Depth::top_file).name;
  if (!name.empty() && !project_name.empty() && !has_text(project_name, "${"))
    return name == project_name;
  if (!is_folder(state_folder(build_dir))) return false;
  return !is_folder(owner.source_dir) || real_path(owner.build_dir) != real_path(build_dir);
}

}  // namespace

Owner owner_of(const Path& build_dir) {
  const std::string text = read_file(state_folder(build_dir) / k_owner_file).value_or("");
  if (const auto roots = lines(text); roots.size() == 2) return {roots[0], roots[1]};
  const TextMap cache = cmake::read_cache(build_dir);
  return {lookup(cache, "CMAKE_HOME_DIRECTORY"), lookup(cache, "CMAKE_CACHEFILE_DIR")};
}

void claim(const Path& build_dir, const Path& source_dir) {
  const Path file = state_folder(build_dir) / k_owner_file;
  const std::string text = format("{}\n{}\n", source_dir, build_dir);
  if (read_file(file) != text) write_file(file, text);
}

Path launcher_of(const Path& build_dir) {
  const auto named = read_file(state_folder(build_dir) / k_launcher_file);
  return named ? *named : lookup(cmake::read_cache(build_dir), "GPUBUILD_LAUNCHER");
}

void check_ownership(const Path& build_dir, const Path& source_dir,
                     const std::string& project_name) {
  const auto refusal = [&](const std::string& reason) {
    return usage_error(format("refusing to build in {}: {}", build_dir, reason),
                       "nothing was changed; choose another place with --build_dir");
  };
  const Path real = real_path(build_dir);
  if (is_within(real_path(source_dir), real)) {
    throw refusal(real != build_dir    ? "it links to the sources"
                  : real == source_dir ? "it is the source folder"
                                       : "it holds the sources");
  }
  if (const Path existing = nearest_existing(real); !is_folder(existing))
    throw refusal(format("{} is a file", existing));
  for (const char* sign : {"CMakeLists.txt", ".git"}) {
    if (path_exists(real / sign)) throw refusal(format("it holds sources (there is a {})", sign));
  }
  if (const Owner owner = owner_of(real); !owner.source_dir.empty()) {
    const bool holds_its_sources = is_within(real_path(owner.source_dir), real);
    if (real_path(owner.source_dir) == real_path(source_dir) ||
        (!holds_its_sources && is_same_project(owner, real, project_name))) {
      return;
    }
    throw refusal(format("it is the build directory of {}", owner.source_dir));
  }
  if (const auto file = first_file(real);
      file && !cmake::holds_toolchain_of_preset(real, source_dir, os::environment())) {
    throw refusal(
        format("it holds files that no build made, such as {}", file->lexically_relative(real)));
  }
}

}  // namespace gpubuild::builddir
