// The formats that hold one file's device code for several targets: clang's offload bundles,
// plain or compressed, its offload binaries, and NVIDIA's fat binaries.
//
// Here and in images.hpp, `unread` holds only what follows "which" in the whole phrase.
#pragma once

#include "gpubuild/gpu/device_code.hpp"

namespace gpubuild::gpu {

// Starts a bundle, and the name of each section of one that is spread over an object.
inline constexpr std::string_view k_bundle = "__CLANG_OFFLOAD_BUNDLE__";

bool is_container(std::string_view bytes);

// One value for each container. A linker puts one for each source file behind the other, with
// zeros between them. Throws a failure if anything else is there.
std::vector<DeviceCode> read_containers(std::string_view bytes);
// A compressed bundle or image, unpacked. Anything else, and what is over 1 GiB, as it is.
std::string uncompressed(std::string_view bytes);
// Those that lie anywhere among other data.
DeviceCode search_for_containers(std::string_view bytes);

// `id` is like "hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-". Returns its GPU, if it has one.
std::optional<Target> add_bundle_entry(std::string_view id, uint64_t size, DeviceCode& code);
void add_to(DeviceCode& code, const DeviceCode& more);

}  // namespace gpubuild::gpu
