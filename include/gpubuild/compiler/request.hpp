// One compile as a value: first what is asked for, and then what the compiler says it will do.
#pragma once

#include "gpubuild/base/os/file.hpp"
#include "gpubuild/compiler/context.hpp"
#include "gpubuild/compiler/identity.hpp"
#include "gpubuild/compiler/roots.hpp"

namespace gpubuild::compiler {

struct Request {
  Command command;
  Environment environment;  // the compiler's
  Words cache;              // that the user chained, else the build's; empty for none
  bool may_split = false;   // its job list decides
  Roots roots;
  Path source_dir;
  Path build_dir;
  std::string project;
  std::string directory;  // the working directory, as a compiler records it
  bool wants_portable_paths = false;
  Words slice_of;
  std::string unit_id;
  // Tells this object from any other, for a result that may hold its paths.
  std::string place;
  Path audit_folder;  // empty unless the result is to be audited

  bool uses_ccache() const { return !cache.empty() && !host::is_sccache(cache[0]); }
  // Whether the command is to be run as it is, without asking the compiler anything.
  bool is_plain() const {
    return cache.empty() && !may_split && !wants_portable_paths && slice_of.empty();
  }
};

// Under `exec`, the folder with a random name that the file lies in; else empty.
Path temporary_root(const Path& file, const Context& context);

// `ours` is the launcher's environment.
Environment compilers_environment(const Command& command, const Context& context,
                                  const Environment& ours);
Request make_request(const Command& command, const Context& context,
                     const Environment& environment);
// The request with its outputs moved into `folder`, for a cluster node that only fills the cache.
Request writing_into(Request request, const Path& folder);

struct Compile : Request {
  Folders folders;
  Identity identity;
  os::FileTime started;  // before anything was read
};

}  // namespace gpubuild::compiler
