// The demangled names of kernels, such as "void ns::gemm<float, 8>(float*, int)".
#pragma once

#include "gpubuild/base/text.hpp"

namespace gpubuild::gpu {

// "ns::gemm"
std::string template_name(std::string_view name);

// Names of at most `width` characters that still tell the kernels apart, as far as there is room.
// What goes, in this order, is the parameters, the namespaces, and the template arguments that do
// not differ.
Words short_names(const Words& names, size_t width);

}  // namespace gpubuild::gpu
