// Generators: custom commands that read or write a whole folder. Ninja and Make look only at a
// folder's own time, so they miss an edit inside an input, and take a half-filled output as done.
//
// 1. After a configure, they are picked from the build graph. An input folder is one that a command
//    depends on; or, if it depends on nothing, one of the sources that it names. An output is known
//    to be a folder once it has been made.
// 2. Before a build, one whose command or input folders have changed is made to run again.
// 3. When its command starts, for whatever reason, its output folders are emptied of what builds
//    put there. A mark in the state folder makes that happen once in a build.
// 4. After the build, a mark that is gone says that the command started. Unless the build tool says
//    that it finished, it runs again next time.
//
// A folder that a command writes to without declaring it is not seen.
#pragma once

#include "gpubuild/builddir/remover.hpp"

namespace gpubuild::builddir {

// What Make has printed. Ninja's log tells by itself.
struct BuildEnd {
  bool has_succeeded = false;
  Words finished_targets;
};

void find_generators(const Path& build_dir, const Path& source_dir, const cmake::BuildGraph& graph,
                     const std::vector<Maker>& makers);
void ready_generators(const Path& build_dir);
// `output` is the first of a custom command that is about to run. Returns the files that stay.
std::vector<Path> empty_output_folders(const Path& build_dir, const Path& output);
void settle_generators(const Path& build_dir, const BuildEnd& end);

// Removes what the gate lets it, and has the build tool make all of them again.
void discard_outputs(const Path& build_dir, const std::vector<Path>& outputs);

// Whether the edge is a custom command that has this number for an argument.
bool takes_number(const cmake::Edge& edge, int number);
// Whether such a command has made all its outputs, and will not run in the next build.
bool has_finished_command_taking(const Path& build_dir, int number);

}  // namespace gpubuild::builddir
