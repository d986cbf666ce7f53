#include "gpubuild/builddir/unfinished.hpp"

#include "discard.hpp"
#include "gpubuild/builddir/ownership.hpp"

namespace gpubuild::builddir {

void discard_unfinished(const Path& build_dir) {
  const auto started = os::times_of(state_folder(build_dir) / k_make_mark);
  if (!started) return;
  Remover remover(build_dir);
  std::vector<Path> builds = nested_builds(build_dir);
  builds.push_back(build_dir);
  for (const Path& folder : builds) {
    for (const cmake::Edge& edge : cmake::read_build_graph(folder)) {
      for (const Path& file : edge.outputs) {
        const auto times = os::times_of(file);
        if (!times || times->modified < started->modified || !is_file(file)) continue;
        if (remover.reaches(file)) {
          remover.remove_own(file);
        } else {
          os::set_modified(file, os::k_long_ago);
        }
      }
    }
  }
  remove_state(build_dir, k_make_mark);
}

}  // namespace gpubuild::builddir
