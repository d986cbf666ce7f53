// The files that the assembler reads for .incbin and .include, which no compiler puts into its
// depfile. The preprocessed text names them, and the cache has that text anyway. Without the cache,
// the files in the depfile are searched for the directives, and the source is preprocessed only if
// one of them has any.
#pragma once

#include "gpubuild/compiler/preprocessed.hpp"
#include "gpubuild/compiler/request.hpp"

namespace gpubuild::compiler {

// The paths of the files and of those that they embed in turn, with k_unknown_input for any that
// cannot be told.
Words paths_of_embedded(std::vector<EmbeddedFile> files);

// Adds the embedded files to the depfile of a compile that has succeeded.
void add_embedded_to_depfile(const Request& request);

}  // namespace gpubuild::compiler
