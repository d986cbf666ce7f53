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
  bool cache_is_old = false;  // an sccache too old to be right for nvcc
  bool is_per_gpu = false;
  std::string project;  // its name
  Path audit_folder;    // with --audit-cache: for the objects that differ
  bool has_portable_paths = false;
  Words slice_of;  // the list that nvcc is to tell the code: "800", "900"

  // The rest is empty in a pasted dry run.
  Path stack_dir;      // holds the builds of a stack's members
  Path temporary_dir;  // under `exec`: each folder in it may be a copy of the checkout
  Path run_folder;     // private, and removed after the run
  Path socket_file;
  Path log_file;             // each compile appends a record, for `gpubuild why`
  bool takes_turns = false;  // if not, the scheduler only counts hits and misses
  int cores = 1;
  std::string parallel_flag;  // "--threads=" or "-parallel-jobs=", if the GPU compiler has one
  Environment restored;       // the user's values of variables changed for the build tool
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
    field("has_portable_paths", self.has_portable_paths);
    field("slice_of", self.slice_of);
    field("stack_dir", self.stack_dir);
    field("temporary_dir", self.temporary_dir);
    field("run_folder", self.run_folder);
    field("socket_file", self.socket_file);
    field("log_file", self.log_file);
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

// The file in a build directory that has the context of a pasted dry run, or of a cluster's nodes.
// It is also kept there while the directory is built with portable paths or as a slice.
Path context_file(const Path& build_dir);
// The part of that file which decides what the objects are. Empty if there is none.
Context standing_context(const Path& build_dir);

// Throws a failure if the build is over, or another version's. Under plain Ninja or Make it is the
// standing context of the build directory around the working directory.
Context read_context(const Environment& environment);
// The socket of a gpubuild whose build has started this process. Empty if there is none, or it
// gives no turns.
Path outer_scheduler();

}  // namespace gpubuild::compiler
