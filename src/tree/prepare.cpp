#include "gpubuild/tree/prepare.hpp"

#include "gpubuild/cmake/cache.hpp"
#include "gpubuild/cmake/file_api.hpp"
#include "gpubuild/cmake/project.hpp"
#include "gpubuild/launch/context.hpp"
#include "gpubuild/os/process.hpp"
#include "gpubuild/tree/state.hpp"
#include "gpubuild/util/embedded.hpp"
#include "gpubuild/util/glob.hpp"

namespace gpubuild::tree {
namespace {

const Words k_reset_names{"none", "cache", "nested", "objects", "all"};

// The build tool knows the outputs of custom commands, wherever they are.
void clean_outputs(const Path& build_dir) {
  const TextMap cache = cmake::read_cache(build_dir);
  const std::string program = lookup(cache, "CMAKE_MAKE_PROGRAM");
  // In a copied directory the rules still name the original's files.
  if (program.empty() || real_path(lookup(cache, "CMAKE_CACHEFILE_DIR")) != real_path(build_dir))
    return;
  const bool is_ninja = lookup(cache, "CMAKE_GENERATOR").starts_with("Ninja");
  os::capture({is_ninja ? Words{program, "-t", "clean"} : Words{program, "clean"}, build_dir}, {});
}

// Nested builds, such as FetchContent's, have the same files.
void remove_generated(const Path& folder) {
  const bool is_build =
      path_exists(folder / "CMakeCache.txt") || path_exists(folder / "CMakeFiles");
  for (const Path& entry : list_folder(folder)) {
    if (entry.filename() != "CMakeFiles" && is_plain_folder(entry)) remove_generated(entry);
  }
  if (!is_build) return;
  for (const char* name :
       {"CMakeCache.txt", "Makefile", "build.ninja", ".ninja_log", ".ninja_deps", "CMakeFiles"}) {
    remove_tree(folder / name);
  }
}

bool has_cached_architectures(const Path& folder) {
  const TextMap cache = cmake::read_cache(folder);
  const auto is_cached = [&](const std::string& name) { return cache.contains(name); };
  return find_where(cmake::k_cuda_architecture_variables, is_cached) ||
         find_where(cmake::k_hip_architecture_variables, is_cached);
}

// A nested project takes the list when its cache is made, and ExternalProject configures it again
// only when the stamp NAME-configure is gone.
void forget_nested_lists(const Path& build_dir) {
  bool has_forgotten = false;
  for (const Path& cache : glob(build_dir / "*/**/CMakeCache.txt")) {
    if (!is_within(real_path(cache), real_path(build_dir)) ||
        !has_cached_architectures(cache.parent_path())) {
      continue;
    }
    if (!std::exchange(has_forgotten, true)) {
      for (const Path& stamp : glob(build_dir / "**/*-configure")) {
        const std::string name = stamp.string();
        const std::string project = name.substr(0, name.rfind('-'));
        if (is_file(project + "-mkdir") && !project.ends_with("-populate")) remove_tree(stamp);
      }
    }
    remove_tree(cache);
  }
}

// Objects depend on some of these files.
void write_if_different(const Path& file, std::string_view contents) {
  if (read_file(file) != contents) write_file(file, contents);
}

void write_toolchain_files(const Path& folder) {
  for (const EmbeddedFile& file : embedded_files()) {
    const Path path = folder / Path(file.name).filename();
    if (path.extension() == ".cmake") write_if_different(path, file.contents);
  }
}

}  // namespace

std::string reset_name(Reset reset) {
  return k_reset_names[static_cast<size_t>(reset)];
}

Reset parse_reset(std::string_view name) {
  const auto found = std::find(k_reset_names.begin(), k_reset_names.end(), name);
  if (found == k_reset_names.end())
    throw usage_error(format("unknown reset '{}'", name), did_you_mean(name, k_reset_names));
  return static_cast<Reset>(found - k_reset_names.begin());
}

void prepare(const Path& build_dir, const Path& source_dir, Reset reset) {
  make_folder(state_folder(build_dir));
  forget(build_dir, reset);
  if (reset == Reset::all) {
    for (const Path& entry : list_folder(build_dir)) {
      if (entry != state_folder(build_dir)) remove_tree(entry);
    }
  } else if (reset == Reset::objects) {
    clean_outputs(build_dir);
    remove_generated(build_dir);
  } else if (reset == Reset::nested) {
    forget_nested_lists(build_dir);
  }
  // CMake writes the others only while the project asks for them, and never removes them.
  for (const char* name : {"CMakeCache.txt", "CTestTestfile.cmake", "CPackConfig.cmake",
                           "CPackSourceConfig.cmake", "compile_commands.json"}) {
    remove_tree(build_dir / name);
  }
  write_toolchain_files(state_folder(build_dir) / "cmake");
  remove_tree(state_folder(build_dir) / k_launchers_marker);
  write_if_different(state_folder(build_dir) / launch::k_roots_file,
                     format("{}\n{}\n", source_dir, build_dir));
  cmake::request_reply(build_dir);
}

}  // namespace gpubuild::tree
