// A variant is a compile of the build's with further flags, which writes another object.
//
// Only the launcher sees a compile's real words, so the build tool runs the compile's own command,
// and the launcher changes it. It learns of variants through a variable of that one run, so no
// later build can meet one, even after a kill.
#pragma once

#include "gpubuild/compiler/command.hpp"

namespace gpubuild::compiler {

// Names a file that holds variants_text.
inline const std::string k_variants_variable = "GPUBUILD_VARIANTS";

struct Variant {
  Path own_object;
  Path output;  // that the build tool's command names
  Path object;  // that is written instead
  Words flags;
  bool keeps_ptx = false;  // in the object, for each of its GPUs

  Path depfile() const { return Path(object).replace_extension(".d"); }

  static void fields(auto& self, auto&& field) {
    field("own_object", self.own_object);
    field("output", self.output);
    field("object", self.object);
    field("flags", self.flags);
    field("keeps_ptx", self.keeps_ptx);
  }
};

std::string variants_text(const std::vector<Variant>& variants);

// The words of a compile, changed if the environment has a variant for its output.
Words as_variant(const Words& words, const Environment& environment);

// The command, with the build's own object as its output if it writes a variant's. The names of
// local kernels derive from that, and so stay those of the build's own object.
Command with_own_output(const Command& command, const Environment& environment);

// The flags for a compiler that runs in another folder: the folders and headers that they name from
// the working directory are made absolute.
Words anchored_flags(const Words& flags);

}  // namespace gpubuild::compiler
