// The toolchain's own programs for reading its code. Only they know each form that its compiler
// writes, such as the mangling of _Float16 or the instructions of the newest GPU.
#pragma once

#include "gpubuild/model/gpu/kernels.hpp"
#include "gpubuild/model/host/toolchain.hpp"

namespace gpubuild::driver {

// Gives the kernels their names. False, and they keep their symbols, if no demangler works.
bool demangle(const std::vector<gpu::Kernel*>& kernels, const host::Toolchain& toolchain);

// The assembly of the machine code in that file, with the lines of its sources where it names
// them. Throws a host error if the disassembler is missing, and a failure if it fails.
std::string disassemble(const Path& file, gpu::Vendor vendor, const host::Toolchain& toolchain,
                        const Path& source_dir);

}  // namespace gpubuild::driver
