// All that a build tells its launchers. It is not on their command lines, so changing -j or --cache
// recompiles nothing: one variable names a file, which is written once for the build.
//
// The file has the line "gpubuild context 1", and then a line of shell-quoted words for each entry:
// its key and its values.
#pragma once

#include "gpubuild/base/environment.hpp"
#include "gpubuild/model/host/toolchain.hpp"

namespace gpubuild::compiler {

inline const std::string k_context_variable = "GPUBUILD_CONTEXT";

struct Context {
  Path source_dir;
  Path build_dir;
  Path cache;                 // ccache or sccache
  bool cache_is_old = false;  // an sccache that cannot be trusted with nvcc
  bool is_per_gpu = false;
  std::string project;  // its name
  Path audit_folder;    // with --audit-cache: for the objects that differ

  // The rest is empty in a pasted dry run.
  Path stack_dir;   // holds the builds of a stack's members
  Path run_folder;  // private, and removed after the run
  Path socket_file;
  bool takes_turns = false;  // without, the scheduler only hears how the cache did
  int cores = 1;
  std::string parallel_flag;  // "--threads=" or "-parallel-jobs=", if the GPU compiler has one
  Environment restored;       // variables that the build tool has other values of than its commands
  Path deferral_folder;       // a compile that misses the cache is written down here, and fails
};

std::string context_text(const Context& context);
// Nothing for another version. Entries that are not understood are left out.
std::optional<Context> parse_context(std::string_view text);

// Empty outside a build by gpubuild. Throws a failure if that build is over, or another version's.
Context read_context(const Environment& environment);

}  // namespace gpubuild::compiler
