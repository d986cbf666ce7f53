// A step that is killed outright can leave half a file that looks newer than its inputs. Ninja
// notices that; Make and `cmake --install` do not.
#pragma once

#include "gpubuild/util/files.hpp"

namespace gpubuild::tree {

// A file that stands from the start of Make until it is known to have ended.
Path build_mark(const Path& build_dir);
// Removes those of Make's outputs that were written since the mark, and the mark.
void discard_unfinished(const Path& build_dir);

// True if the last install ran to its end, and nothing has been configured or linked since.
// From now on that is false, until finish_install.
bool begin_install(const Path& build_dir);
void finish_install(const Path& build_dir);

}  // namespace gpubuild::tree
