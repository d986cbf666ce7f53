// How the last build ended, and what it made. Reading the binaries takes too long for a run that
// has nothing to do, so the result is kept in built.json.
#pragma once

#include "gpubuild/builddir/state.hpp"

namespace gpubuild::builddir {

struct Built {
  Words architectures;  // found in the binaries
  Words lacking;        // requested, and found nowhere
};

// Nothing if the build tool may have made anything since that was recorded.
std::optional<Built> recall_built(const Path& build_dir, const Configured& configured);
void record_built(const Path& build_dir, const Configured& configured, const Built& built);

void record_failed_build(const Path& build_dir, const Configured& configured);
// False again once something has been linked and no library is missing, as after a plain `ninja`.
bool last_build_failed(const Path& build_dir, const Configured& configured);

// Changes when any of the files is linked again.
std::string link_stamp(const Configured& configured);

}  // namespace gpubuild::builddir
