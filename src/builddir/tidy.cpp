#include "gpubuild/builddir/tidy.hpp"

#include "gpubuild/builddir/builds.hpp"
#include "invalidator.hpp"

namespace gpubuild::builddir {

bool is_free_for_report(const Path& build_dir, const std::string& name) {
  return !os::times_of(build_dir / name) ||
         (is_file(build_dir / name) &&
          lookup(read_state(build_dir)->reports, name) == os::content_digest(build_dir / name));
}

void make_way_for_report(const Path& build_dir, const std::string& name, const Tell& tell) {
  Remover remover(build_dir);
  if (is_free_for_report(build_dir, name)) return remover.remove_own(build_dir / name);
  remover.set_aside(build_dir / name);
  tell({Notice::Level::note, describe_set_aside({build_dir / name}, build_dir)});
}

void note_report(const Path& build_dir, const std::string& name) {
  update_state(build_dir,
               [&](State& state) { state.reports[name] = os::content_digest(build_dir / name); });
}

Cleaned clean(Remover& remover) {
  const Path& build_dir = remover.folder();
  if (!remover.only_lists()) catch_up(build_dir, [](const Notice&) {});
  Outputs outputs = outputs_or_graph(build_dir);
  Invalidator invalidator(remover, outputs);
  invalidator.remove_built();
  invalidator.finish();
  if (!remover.only_lists()) {
    write_outputs(build_dir, outputs);
    update_state(build_dir, [&](State& state) {
      state.ninja_log = os::file_stamp(cmake::ninja_log(build_dir));
      state.is_settled = false;
    });
  }
  return {invalidator.spared(), invalidator.set_aside()};
}

int64_t remove_intermediates(const Path& build_dir, const Words& patterns) {
  if (!is_folder(state_folder(build_dir)))
    throw usage_error(format("{} is not one of gpubuild's build directories", build_dir),
                      "nothing was removed");
  const auto fits = [&](std::string_view name) {
    return find_where(patterns, [&](const std::string& one) { return matches_pattern(name, one); });
  };
  for (const std::string_view name : {os::k_state_folder, {"CMakeCache.txt"}}) {
    if (const std::string* pattern = fits(name)) {
      throw failure(format("the pattern '{}' takes in the configuration", *pattern),
                    "nothing was removed; correct `intermediates` in the preset");
    }
  }
  Outputs outputs = outputs_or_graph(build_dir);
  Remover remover(build_dir);
  Invalidator(remover, outputs).remove_objects();
  const auto enters = [&](const Path& folder) {
    if (path_exists(folder / ".git") || folder == state_folder(build_dir) / k_aside_folder)
      return false;
    if (fits(folder.filename().string())) remover.remove_own(folder);
    return true;
  };
  for (const Path& file : files_below(build_dir, enters)) {
    if (fits(file.filename().string())) remover.remove_own(file);
  }
  return remover.bytes();
}

}  // namespace gpubuild::builddir
