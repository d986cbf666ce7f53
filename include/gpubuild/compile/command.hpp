// What a compiler's command line says.
#pragma once

#include "gpubuild/compile/arguments.hpp"

namespace gpubuild::compile {

// What the arguments amount to, with those that come through the environment.
struct Flags {
  Path source;
  Path output;
  Path depfile;  // empty if none is written
  bool compiles_only = false;
  bool lists_every_header = false;     // -MD, not -MMD
  bool lists_missing_headers = false;  // -MG
  bool offloads = false;
  Words depfile_targets;
  std::vector<Path> include_folders;  // in the order of the search
  Words architectures;
  std::optional<int> inner_jobs;  // --threads or -parallel-jobs; 0 is one for each core
  std::string host_compiler;
  std::string hipcc_targets;  // from -DGPUBUILD_HIPCC_TARGETS
};

struct Command {
  Words wrappers;     // the user's launchers, without a cache
  std::string cache;  // the ccache or sccache among them
  Words compiler;     // and its arguments
  Identity identity;
  Arguments arguments;
  Flags flags;

  // The clang driver, compiling for the host and for GPUs.
  bool is_offloading_clang() const {
    return identity.kind == CompilerKind::hipcc ||
           (identity.kind == CompilerKind::clang && flags.offloads);
  }
  bool is_plain_host_compile() const {
    return identity.kind == CompilerKind::gcc || identity.kind == CompilerKind::msvc ||
           (identity.kind == CompilerKind::clang && !flags.offloads);
  }
};

// Those that reach nvcc, hipcc or clang through variables.
Words flags_from_environment(CompilerKind kind, const Environment& environment);

// The user's launchers and the compiler.
Words full_command(const Command& command);

// `words` are any launchers, the compiler and its arguments. Response files are read, and so are
// the variables through which flags reach nvcc and hipcc.
Command read_command(const Words& words, const Environment& environment,
                     const std::vector<Identity>& known = {});

}  // namespace gpubuild::compile
