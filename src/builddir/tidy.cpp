#include "gpubuild/builddir/tidy.hpp"

#include "discard.hpp"
#include "gpubuild/base/files.hpp"
#include "gpubuild/base/units.hpp"
#include "gpubuild/builddir/outputs.hpp"
#include "gpubuild/builddir/ownership.hpp"

namespace gpubuild::builddir {
namespace {

void remove_matching(const Path& folder, const Words& patterns, Remover& remover) {
  for (const Path& entry : list_folder(folder)) {
    const std::string name = entry.filename().string();
    if (find_where(patterns, [&](const std::string& one) { return matches_pattern(name, one); })) {
      remover.remove_own(entry);
    } else if (is_plain_folder(entry)) {
      remove_matching(entry, patterns, remover);
    }
  }
}

}  // namespace

void clean(const Path& source_dir, Remover& remover) {
  if (!remover.only_lists()) catch_up(remover.build_dir(), source_dir);
  discard_built(remover);
}

void remove_intermediates(const Path& build_dir, const Words& patterns, const Say& say) {
  if (!is_folder(state_folder(build_dir)))
    throw usage_error(format("{} is not one of gpubuild's build directories", build_dir),
                      "nothing was removed");
  for (const std::string& pattern : patterns) {
    if (matches_pattern("CMakeCache.txt", pattern) ||
        matches_pattern(os::k_state_folder, pattern)) {
      throw failure(format("the pattern '{}' takes in the configuration", pattern),
                    "nothing was removed; correct `intermediates` in the preset");
    }
  }
  Remover remover(absolute_here(build_dir));
  discard_objects(remover);
  remove_matching(remover.build_dir(), patterns, remover);
  say(format("freed {}", format_size(remover.bytes())));
}

std::string describe_spared(const std::vector<Path>& files, const Path& build_dir) {
  constexpr size_t k_most_named = 5;
  Words names;
  for (const Path& file : files) append_new(names, cmake::name_in_graph(build_dir, file));
  return format("not removed, since no build left {} this way: {}",
                names.size() == 1 ? "it" : "them", first_few(names, k_most_named));
}

}  // namespace gpubuild::builddir
