// One GPU compile as parts, derived from the compiler's job list: clang's
// -###, or nvcc's --dryrun.
//
// HIP:  for each GPU, clang to bitcode, and clang and lld to code; then the bundler, and the host's
//       clang.
// CUDA: the host's preprocessing and cudafe++; for each GPU, its preprocessing, cicc to PTX, and
//       ptxas; then fatbinary, and the host's compiler.
//
// A job list of any other shape gives no division, and the compile stays whole.
#pragma once

#include "gpubuild/compile/command.hpp"

namespace gpubuild::compile {

// Commands whose result follows from their words and one input.
struct Stage {
  std::vector<Words> commands;
  Path input;
  std::vector<Path> outputs;
};

struct Part {
  std::string gpu;  // "gfx90a:xnack-", "sm_80"
  // Reads the sources. For HIP it writes a depfile, and for CUDA a text that names its files.
  Words front;
  Path listing;
  std::vector<Stage> stages;
  // The same work, where clang's pass was halved. Only so do messages about the generated code have
  // their place in the source, and heed its pragmas.
  std::vector<Words> in_one_pass;
};

struct Division {
  bool is_cuda = false;
  Environment environment;  // of every command, on top of the compile's
  std::string messages;     // the driver's own
  std::vector<Words> before;
  std::vector<Part> parts;
  std::vector<Words> after;
  Path listing;    // as a part's, for the host; empty if there is no host code
  Path module_id;  // nvcc's name for the file, which is part of the names of its local symbols
};

// The command that prints the job list. `folder` is for the intermediate files, and must also be
// its TMPDIR. `id` is a number that tells this object from the others of a link; it may be empty.
Words job_list_command(const Command& command, const Path& folder, const std::string& id);

std::optional<Division> divide(std::string_view job_list, const Path& folder);

// The files that a listing names.
Words files_in(const Path& listing);

// What the parts printed, in order, without what an earlier one has said.
std::string merge_messages(const Words& texts);

}  // namespace gpubuild::compile
