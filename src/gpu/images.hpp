// Device code for one target, in a file of its own as kernel generators write it.
#pragma once

#include "gpubuild/gpu/device_code.hpp"

namespace gpubuild::gpu {

// An AMD code object, a cubin or PTX; nothing for another kind of file. Throws a failure for a
// damaged one.
std::optional<DeviceCode> read_image(std::string_view file);

}  // namespace gpubuild::gpu
