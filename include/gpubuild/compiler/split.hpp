// The steps of a compile, planned from its job list. These functions run nothing.
//
// HIP:  for each GPU, clang to bitcode, and clang and lld to code; then the bundler, and the host's
//       clang. Relocatable code stays bitcode, and the new offload driver has its linker wrapper
//       make the code.
// CUDA: the host's preprocessing and cudafe++; for each GPU, its preprocessing, cicc to PTX, and
//       ptxas; then fatbinary, and the host's compiler.
//
// A job list of any other shape is one step, for which the user's own command is run.
#pragma once

#include "gpubuild/compiler/identity.hpp"

namespace gpubuild::compiler {

// One run of the preprocessor. It prints its search path.
struct Pass {
  Words command;  // empty if the text is there already
  Path text;
  Path depfile;  // empty if the text is the source itself
};

// Jobs whose outputs follow from their words, the text of their passes, and what earlier jobs made.
struct Step {
  std::vector<Pass> passes;
  Jobs commands;
  Jobs behind;  // the jobs that those commands start
  std::vector<Path> intermediates;
  std::vector<Path> outputs;
  std::vector<Path> side_files;  // outputs that only some options bring
  // The depfile that the commands write, where the passes may not read all that the commands do.
  Path depfile;
  bool compiles_text = false;   // as opposed to reading the sources again
  bool copies_markers = false;  // of that text, into its outputs
  // The step is the same for every list of GPUs, and so gets a manifest of its own.
  bool has_manifest = false;
  // What the passes run, where the commands and the text do not show it. Only a manifest needs it.
  Jobs preprocessors;
};

// clang's pass for a GPU in the two halves that -save-temps runs. An edit that changes no kernel
// leaves the bitcode as it was, and so finds the code.
struct Halves {
  Words to_bitcode;
  Step to_code;
};

struct Part {
  std::string gpu;  // "gfx90a:xnack-", "sm_80"
  std::vector<Step> steps;
  std::optional<Halves> halves;  // of its only step
};

struct SplitPlan {
  // The host's work that needs no GPU's code. nvcc's parts get the name of the module from it.
  std::optional<Step> front;
  std::vector<Part> parts;
  Step host;
  // By GPU: the bundles that hold the code which the host's linker wrapper would make again.
  std::map<std::string, Path> bundles;
};

inline bool is_linker_wrapper(const Words& job) {
  return program_name(job[0]).starts_with("clang-linker-wrapper");
}

// Jobs that make `output` from the parts' bundles, given what the linker wrapper says that it would
// run. Empty unless it ends with the bundler, over one file for each of those GPUs.
Jobs bundling_jobs(std::string_view dry_run, const std::map<std::string, Path>& bundles,
                   const Path& output);

// `folder` is that of the jobs' intermediate files.
std::optional<SplitPlan> plan_split(const Identity& identity, const Command& command,
                                    const Path& folder, bool can_halve);
// The passes of a compile that stays whole. Empty if it is not known how to preprocess it.
std::vector<Pass> plan_passes(const Identity& identity, const Command& command, const Path& folder);

// What the parts printed, in order, without what an earlier one has said.
std::string merge_messages(const Words& texts);

}  // namespace gpubuild::compiler
