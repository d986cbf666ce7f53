#include "gpubuild/tree/unfinished.hpp"

#include "gpubuild/cmake/listfile.hpp"
#include "gpubuild/tree/ownership.hpp"
#include "gpubuild/util/glob.hpp"

namespace gpubuild::tree {

StepMark::StepMark(const Path& build_dir, std::string_view step)
    : m_file(state_folder(build_dir) / format("unfinished-{}", step)) {}

bool StepMark::precedes(const Path& file) const {
  std::error_code no_file;
  std::error_code no_mark;
  const bool is_later = std::filesystem::last_write_time(file, no_file) >=
                        std::filesystem::last_write_time(m_file, no_mark);
  return is_later && !no_file && !no_mark;
}

void discard_unfinished(const Path& build_dir) {
  const StepMark mark(build_dir, "build");
  // These scripts name what `make clean` would remove, from the folder that holds CMakeFiles.
  for (const Path& script : glob(build_dir / "**/CMakeFiles/*.dir/cmake_clean.cmake")) {
    const Path folder = script.parent_path().parent_path().parent_path();
    for (const cmake::Call& call : cmake::parse_listfile(read_file(script).value_or(""))) {
      if (call.name != "file") continue;
      for (const std::string& name : call.arguments) {
        if (is_file(folder / name) && mark.precedes(folder / name)) remove_tree(folder / name);
      }
    }
  }
  mark.clear();
}

}  // namespace gpubuild::tree
