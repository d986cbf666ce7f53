// Removes what the user asks to have removed, and makes room for gpubuild's reports.
#pragma once

#include "gpubuild/builddir/update.hpp"

namespace gpubuild::builddir {

// Whether a report of gpubuild's, such as the manifest, can take this name without replacing a
// file of the project's or a user's.
bool is_free_for_report(const Path& build_dir, const std::string& name);
// Removes an earlier report, and sets anyone else's file aside.
void make_way_for_report(const Path& build_dir, const std::string& name, const Tell& tell);
// Records a report that has just been written as gpubuild's.
void note_report(const Path& build_dir, const std::string& name);

struct Cleaned {
  std::vector<Path> spared;  // outputs that someone has changed
  std::vector<Path> set_aside;
};

// Removes all but the configuration, downloads, packages and what was installed.
Cleaned clean(Remover& remover);
// Removes the objects, and whatever has a name that fits one of the patterns. Returns the bytes.
int64_t remove_intermediates(const Path& build_dir, const Words& patterns);

}  // namespace gpubuild::builddir
