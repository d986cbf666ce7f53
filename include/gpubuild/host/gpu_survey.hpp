// The GPUs that a program started here would see, or why there are none.
#pragma once

#include "gpubuild/host/gpu_listing.hpp"
#include "gpubuild/host/prober.hpp"
#include "gpubuild/util/error.hpp"
#include "gpubuild/util/notices.hpp"

namespace gpubuild::host {

// One probe that named no GPU.
struct FailedProbe {
  // Later ones tell the user more.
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
  std::vector<Device> devices;  // each of them
};

// `folders` are searched for the tools after PATH.
GpuSurvey survey_amd(Prober& prober, const std::vector<Path>& folders);
GpuSurvey survey_nvidia(Prober& prober, const std::vector<Path>& folders);

// The host error that says which fault it was and what was tried.
Error no_gpu_error(const std::vector<FailedProbe>& failed_probes);

}  // namespace gpubuild::host
