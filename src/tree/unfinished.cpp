#include "gpubuild/tree/unfinished.hpp"

#include "gpubuild/cmake/listfile.hpp"
#include "gpubuild/os/file.hpp"
#include "gpubuild/tree/built.hpp"
#include "gpubuild/util/glob.hpp"

namespace gpubuild::tree {
namespace {

namespace fs = std::filesystem;

Path install_record(const Path& build_dir) {
  return state_folder(build_dir) / "installed";
}

std::string install_fingerprint(const Path& build_dir) {
  return format("1 {} {}", os::file_stamp(build_dir / "CMakeCache.txt"),
                link_stamp(read_configured(build_dir).value_or(Configured())));
}

}  // namespace

Path build_mark(const Path& build_dir) {
  return state_folder(build_dir) / "building";
}

void discard_unfinished(const Path& build_dir) {
  if (!is_file(build_mark(build_dir))) return;
  const auto started = fs::last_write_time(build_mark(build_dir));
  // These scripts name what `make clean` would remove, from the folder that holds CMakeFiles.
  for (const Path& script : glob(build_dir / "**/CMakeFiles/*.dir/cmake_clean.cmake")) {
    const Path folder = script.parent_path().parent_path().parent_path();
    for (const cmake::Call& call : cmake::parse_listfile(read_file(script).value_or(""))) {
      if (call.name != "file") continue;
      for (const std::string& name : call.arguments) {
        const Path file = folder / name;
        if (is_file(file) && fs::last_write_time(file) >= started) remove_tree(file);
      }
    }
  }
  remove_tree(build_mark(build_dir));
}

bool begin_install(const Path& build_dir) {
  const bool is_current = read_file(install_record(build_dir)) == install_fingerprint(build_dir);
  remove_tree(install_record(build_dir));
  return is_current;
}

void finish_install(const Path& build_dir) {
  write_file(install_record(build_dir), install_fingerprint(build_dir));
}

}  // namespace gpubuild::tree
