// The output of the tools that list GPUs. Each parser returns every device, in the tool's order,
// and ignores what it does not understand.
#pragma once

#include "gpubuild/gpu/target.hpp"
#include "gpubuild/util/files.hpp"

namespace gpubuild::host {

struct Gpu {
  gpu::Target target;  // without sramecc; no processor if the tool could not name it
  bool integrated = false;
  std::string uuid;  // "GPU-...", if known
  std::string node;  // in the KFD topology, if known
};

using Gpus = std::vector<Gpu>;

Gpus parse_rocminfo(std::string_view output);
// One target a line, from amdgpu-arch, offload-arch or rocm_agent_enumerator.
Gpus parse_target_lines(std::string_view output);
Gpus parse_hipinfo(std::string_view output);
// `nodes` is the topology's folder of that name.
Gpus read_kfd_topology(const Path& nodes);
// Rows of "8.0", or of "8.0, GPU-...".
Gpus parse_nvidia_smi(std::string_view output);
// "80,86", from __nvcc_device_query.
Gpus parse_device_query(std::string_view output);

// gfx90a for 9, 0 and 10; nothing if no processor could have that version.
std::optional<gpu::Target> amd_target_of_version(int64_t major, int64_t minor, int64_t stepping);

}  // namespace gpubuild::host
