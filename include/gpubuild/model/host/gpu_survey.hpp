// The GPUs that a program started here would see, or why there are none.
#pragma once

#include "gpubuild/base/error.hpp"
#include "gpubuild/base/files.hpp"
#include "gpubuild/model/gpu/target.hpp"
#include "gpubuild/model/host/prober.hpp"

namespace gpubuild::host {

struct Gpu {
  gpu::Target target;  // without sramecc; no processor if the tool could not name it
  bool integrated = false;
  std::string uuid;  // "GPU-...", if known
  std::string node;  // in the KFD topology, if known
};

using Gpus = std::vector<Gpu>;

// These parsers return every device, in their tool's order, and ignore what they cannot read.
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

// One probe that named no GPU.
struct FailedProbe {
  // In rising order of how much they tell the user.
  enum class Fault { no_tool, no_gpu, failed, no_driver, not_passed_in, no_permission, hidden };

  std::string tool;
  Fault fault;
  std::string detail;  // what the tool said
  std::string fix;
};

// A GPU, and how to show a program that one alone.
struct Device {
  gpu::Target target;
  std::string id;  // an index or a UUID, for the vendor's VISIBLE_DEVICES variable
};

struct GpuSurvey {
  Gpus gpus;           // one for each distinct target
  std::string source;  // the tool that named them
  std::vector<FailedProbe> failed_probes;
  Notices notices;
  std::vector<Device> devices;  // every GPU, even those of the same target
};

// `folders` are searched for the tools after PATH.
GpuSurvey survey_amd(Prober& prober, const std::vector<Path>& folders);
GpuSurvey survey_nvidia(Prober& prober, const std::vector<Path>& folders);

// The host error that says which fault it was and what was tried.
Error no_gpu_error(const std::vector<FailedProbe>& failed_probes);

}  // namespace gpubuild::host
