// What a compiler's command line says.
#pragma once

#include "gpubuild/base/environment.hpp"
#include "gpubuild/compiler/arguments.hpp"

namespace gpubuild::compiler {

// What the arguments amount to, with those that come through the environment.
struct Flags {
  Path source;
  Path output;
  Path depfile;               // empty if none is written
  bool names_output = false;  // if not, `output` is the compiler's default
  bool makes_one_object = false;
  bool adds_phony_targets = false;     // -MP
  bool lists_missing_headers = false;  // -MG
  bool offloads = false;
  bool is_relocatable = false;  // its device code
  Words depfile_targets;
  std::vector<Path> include_folders;  // in the order of the search
  Words architectures;
  std::optional<int> inner_jobs;  // --threads or -parallel-jobs; 0 is one for each core
  std::string hipcc_targets;      // from -DGPUBUILD_HIPCC_TARGETS
};

struct Command {
  Environment variables;  // that the command line sets for the compiler
  Words launchers;        // the user's, without a cache
  Words cache;            // the ccache or sccache among them, and ccache's KEY=VALUE settings
  Words compiler;         // and its arguments
  CompilerKind kind = CompilerKind::unknown;
  Arguments arguments;
  Flags flags;
  // The folders that the arguments have been made to spell as relative paths: "../../" and "/src/".
  std::vector<std::pair<std::string, std::string>> relative_names;

  // Whether this is the clang driver, under any name, compiling for the host and for GPUs.
  bool is_offloading_clang() const {
    return kind == CompilerKind::hipcc || (kind != CompilerKind::nvcc && flags.offloads);
  }
  bool is_gpu_compile() const { return kind == CompilerKind::nvcc || is_offloading_clang(); }
  bool is_plain_host_compile() const { return kind != CompilerKind::unknown && !is_gpu_compile(); }
};

// The flags that reach nvcc, hipcc or clang through environment variables.
Words flags_from_environment(CompilerKind kind, const Environment& environment);

// The user's launchers and the compiler.
Words full_command(const Command& command);

// Removes the leading NAME=VALUE words, which the build tool's shell would have taken if gpubuild's
// launcher did not stand before them.
Environment take_assignments(Words& words);

// `words` are any launchers, the compiler and its arguments. Response files are read, and so are
// the variables through which flags reach nvcc and hipcc.
Command read_command(Words words, const Environment& environment);
Command with_arguments(const Command& command, const Words& arguments,
                       const Environment& environment);

// Whether the program is known only to run its command elsewhere or to cache it, as distcc does.
bool is_transparent_launcher(const std::string& program);
// Whether the compiler is started by anything but one transparent launcher. Such a launcher may do
// any work of its own, so it has to run every time.
bool has_active_launcher(const Command& command);

// Why the words alone rule out the cache and splitting; empty if they do not.
std::string uncacheable_form(const Command& command);

}  // namespace gpubuild::compiler
