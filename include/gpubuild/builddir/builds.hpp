// Records what a build has written, and which command wrote it.
//
// A declared output counts as built if it changed while its command ran. Any other file that
// changed then is taken for that command's too, so that a generator can be run again without what
// it left. That is only a time, so such a file is never deleted until it has been written twice.
//
// A generator first runs again over its own files, as under plain Ninja. A file that it does not
// write then is either up to date or no longer made. One run without those files tells which, and
// the answer is recorded.
//
// What a generator reads without declaring it is recorded too; see reads.hpp.
#pragma once

#include "gpubuild/base/os/read_watch.hpp"
#include "gpubuild/builddir/update.hpp"

namespace gpubuild::builddir {

struct Run {
  std::string output;
  os::FileTime from;
  os::FileTime until;
};

struct BuildEnd {
  bool has_succeeded = false;
  Words finished_targets;                // as Make has printed them
  std::optional<std::vector<Run>> runs;  // of the custom commands, if a scheduler has seen them
  std::optional<std::vector<os::ReadWatch::Batch>> reads;  // if a watch has seen them
  std::vector<Run> compiles;  // with `reads`: each from its launcher's start, waiting included
  bool is_whole = false;      // the default target was asked for
};

// Where generators may read. Empty if none is expected to run, since a watch takes time to set up.
Words folders_for_generators(const Path& build_dir, bool is_whole);

void begin_build(const Path& build_dir);
// True if the build tool has to run once more: for a generator that is to start without its files,
// or for a compile that has missed what one wrote.
bool end_build(const Path& build_dir, const BuildEnd& end, const Tell& tell);

// Takes in what was built unwatched: by a run that was killed, by plain Ninja, or before gpubuild
// came. Call before anything is removed.
void catch_up(const Path& build_dir, const Tell& tell);

// A directory that no run has recorded has its commands only in its graph.
Outputs outputs_or_graph(const Path& build_dir);
// Takes the commands and the objects from a new graph. Returns the earlier commands.
std::vector<Command> reread_graph(const Path& build_dir, Outputs& outputs, int jobs,
                                  const cmake::BuildGraph& graph);

}  // namespace gpubuild::builddir
