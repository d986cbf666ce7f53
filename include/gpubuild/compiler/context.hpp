// All that a build tells its launchers. It is not on their command lines, so changing -j or --cache
// recompiles nothing: one variable names a file, which is written once for the build.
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
  Path jobserver;             // a named pipe with a token for each job, which nested Makes share

  static void fields(auto& self, auto&& field) {
    field("source_dir", self.source_dir);
    field("build_dir", self.build_dir);
    field("cache", self.cache);
    field("cache_is_old", self.cache_is_old);
    field("is_per_gpu", self.is_per_gpu);
    field("project", self.project);
    field("audit_folder", self.audit_folder);
    field("stack_dir", self.stack_dir);
    field("run_folder", self.run_folder);
    field("socket_file", self.socket_file);
    field("takes_turns", self.takes_turns);
    field("cores", self.cores);
    field("parallel_flag", self.parallel_flag);
    field("restored", self.restored);
    field("deferral_folder", self.deferral_folder);
    field("jobserver", self.jobserver);
  }
};

std::string context_text(const Context& context);
// Nothing for another version.
std::optional<Context> parse_context(std::string_view text);

// Empty outside a build by gpubuild. Throws a failure if that build is over, or another version's.
Context read_context(const Environment& environment);

}  // namespace gpubuild::compiler
