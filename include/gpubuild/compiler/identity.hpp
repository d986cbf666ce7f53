// A compiler is what it says it will run. Its job list shows the programs behind any wrapper, and
// every option and file that variables, configuration files and defaults add.
//
// The compiler is asked about an empty source and a scratch object, so that a program which ignores
// the question does no harm. One answer serves all the sources with the same options, and is kept
// for one build, under the whole environment. A wrapper may choose by a source's name, so it is
// asked about each.
#pragma once

#include "gpubuild/compiler/command.hpp"
#include "gpubuild/compiler/job_list.hpp"
#include "gpubuild/compiler/record.hpp"

namespace gpubuild::compiler {

struct Identity {
  JobList list;
  // The jobs of nvcc's host compiler, which nvcc's last job starts.
  JobList host_list;
  // The command does not start the driver itself, so only the whole command can be run.
  bool is_wrapped = false;
  bool host_is_wrapped = false;
  // These are the jobs of the command with portable paths.
  bool maps_roots = false;
};

std::string pack_identity(const Identity& identity);
std::optional<Identity> unpack_identity(std::string_view bytes);

struct Folders {
  Path build;  // shared by the launchers of one run, and gone after it; empty outside a build
  Path own;    // for the intermediate files of this compile

  // The memo of what compilers and ccache have answered in this run.
  Memo answers() const { return Memo(build.empty() ? build : build / "answers"); }
};

// Asks the compiler for its jobs; nothing if it lists none. The jobs have the command's source and
// object, and `unit_id` in place of the ID that the compiler would choose.
std::optional<Identity> identify(const Command& command, const Environment& environment,
                                 const Folders& folders, const std::string& unit_id);

// The command for an empty source and a scratch object in `folder`, where it can do no harm.
Words harmless_command(const Command& command, const Path& folder);

// The option that makes a plain compile use that ID; empty if its jobs have none of ours.
std::string unit_id_option(const JobList& list, const std::string& unit_id);

// Whether the script only hands its arguments to that program.
bool only_forwards_to(std::string_view script, const Path& program);

}  // namespace gpubuild::compiler
