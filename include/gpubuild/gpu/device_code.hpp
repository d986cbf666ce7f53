// Which targets a built file holds.
#pragma once

#include "gpubuild/gpu/target.hpp"

namespace gpubuild::gpu {

// The targets of all device code in an ELF, PE or COFF file, or in a static archive of those.
// Throws a failure that says what is wrong if the file is truncated, damaged or of another kind.
Targets targets_in_binary(std::string_view bytes);

}  // namespace gpubuild::gpu
