// What the choice of the backend and that of the architectures share.
#pragma once

#include "gpubuild/config/settings/choosers.hpp"
#include "gpubuild/model/gpu/target_spec.hpp"

namespace gpubuild::settings {

// An architecture list and who asked for it.
struct RequestedList {
  gpu::TargetSpec spec;
  Origin origin;
  std::string word;  // in place of the spec: CMake's or the project's own name for a list
};

// The list that the setting holds; nothing if the setting was never made.
std::optional<RequestedList> parse_requested(const Setting& setting);
// The backend that the list implies; nothing unless it is one vendor's.
std::optional<host::Backend> backend_of(const std::optional<RequestedList>& requested);
// The list in one of the environment variables that other tools read; nothing if none is set.
std::optional<RequestedList> list_in_environment(Scope& scope, gpu::Vendor vendor);
// The host error for finding no GPU of these backends.
Error no_gpu_error(host::Host& host, const preset::Preset& preset,
                   std::vector<host::Backend> backends);

}  // namespace gpubuild::settings
