// A slice is a CUDA compile for some GPUs of a longer list. nvcc tells the code its list in
// __CUDA_ARCH_LIST__, and nothing else of one GPU's jobs depends on the others. So with that macro
// replaced, a slice makes the same parts as the compile for the whole list.
#pragma once

#include "gpubuild/compiler/request.hpp"

namespace gpubuild::compiler {

// Gives the compile's jobs and its command the list of `slice_of`, with any GPU that only the
// compile has. Any other compiler's stay as they are.
void make_slice(Compile& compile);

}  // namespace gpubuild::compiler
