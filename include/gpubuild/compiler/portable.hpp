// Portable paths: a compile names each file of the checkout by its path below the source or build
// folder, as in ./src/a.cpp. Its result is then the same in every checkout.
//
// gcc    Prefix maps reach __FILE__, __builtin_FILE and the debug information, which is all.
// clang  Its maps miss the names of lambdas and of bitcode modules. So it is also given the
//        files by relative paths, which are in the key, and never learns an absolute one.
// nvcc   Its host compiler gets the maps. Its own programs take every name from their options and
//        from the line markers of the preprocessed text, so a split compile rewrites both.
//
// Where that is not enough, as for coverage and sanitizers, the checkout's place stays in the key.
#pragma once

#include "gpubuild/compiler/request.hpp"

namespace gpubuild::compiler {

// A name for the working directory that is the same in every checkout.
inline const std::string k_own_directory = "/proc/self/cwd";

// Whether a prefix map can name the folder, on the command line of any of those compilers.
bool can_be_mapped(std::string_view folder);

// The request's command, as that driver has to be given it.
Command with_portable_paths(const Request& request, Driver driver);

// Whether the compile, if it is split, has its line markers mapped. nvcc's own command cannot do
// that.
inline bool maps_line_markers(const Compile& compile) {
  return compile.identity.maps_roots && compile.identity.list.driver == Driver::nvcc;
}

// The name that a file has in the object.
std::string portable_name(const std::string& file, const Roots& roots);
// nvcc's jobs, with that name wherever an option only names the source.
Jobs with_portable_source(Jobs jobs, const Roots& roots);
// Gives the line markers of a preprocessed text those names.
void map_line_markers(const Path& text, const Roots& roots);
// Messages about such a text, with the files' real names again.
std::string with_real_names(std::string_view messages, const Roots& roots);

}  // namespace gpubuild::compiler
