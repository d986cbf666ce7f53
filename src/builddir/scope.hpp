// Which places a snapshot covers beside the sources. Each stage of a run adds what it has shown.
#pragma once

#include "gpubuild/builddir/update.hpp"

namespace gpubuild::builddir {

// The preset's inputs; and the build's own folders, which are left out.
void widen_to_settings(const settings::Configuration& configuration, const Path& prefix,
                       Snapshot& snapshot);
// What generators may read. What they write among the sources is left out.
void widen_to_commands(const Path& build_dir, const std::vector<Command>& commands,
                       Snapshot& snapshot);
// What CMake has read and searched, and the graph's declared inputs.
void widen_to_configure(const Path& build_dir, const cmake::Reply& reply,
                        const cmake::BuildGraph& graph, const ConfigureRecord& record,
                        Snapshot& snapshot);
// What compiles have read since that time. What the build itself has written is taken as seen.
void widen_to_build(const Path& build_dir, const Outputs& outputs, os::FileTime from, State& state);

}  // namespace gpubuild::builddir
