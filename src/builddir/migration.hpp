// Build directories of format 1, which has a file for each record.
#pragma once

#include "gpubuild/builddir/state.hpp"

namespace gpubuild::builddir {

// Both are empty for a directory that has none of those files.
State migrated_state(const Path& build_dir);
Outputs migrated_outputs(const Path& build_dir);
// The records of format 1 that exist, by their names in the state folder.
Words old_records(const Path& build_dir);

}  // namespace gpubuild::builddir
