#include "gpu_probing.hpp"

namespace gpubuild::host {
namespace {

using Fault = FailedProbe::Fault;

const std::string k_filter = "CUDA_VISIBLE_DEVICES";

void ask_nvidia_smi(Prober& prober, const Path& program, GpuSurvey& survey) {
  const Environment& environment = prober.environment();
  const std::string filter = lookup(environment, k_filter);
  const os::Captured answer = prober.ask(
      {{program.string(),
        has_text(filter, "GPU-") ? "--query-gpu=compute_cap,uuid" : "--query-gpu=compute_cap",
        "--format=csv,noheader"},
       hardware_fingerprint(environment)});
  survey.source = "nvidia-smi";
  if (answer.exit.ok()) survey.gpus = parse_nvidia_smi(answer.output);
  if (!find_where(survey.gpus, [](const Gpu& gpu) { return !gpu.target.processor.empty(); })) {
    survey.failed_probes.push_back(
        answer.exit.ok() && trim(answer.output).empty()
            ? FailedProbe{survey.source, Fault::no_gpu, "it lists no GPU"}
            : classify_failure(survey.source, answer));
  }

  const bool mixed =
      find_where(survey.gpus, [&](const Gpu& gpu) { return gpu.target != survey.gpus[0].target; });
  if (mixed && !filter.empty() && is_digit(filter[0]) &&
      lookup(environment, "CUDA_DEVICE_ORDER") != "PCI_BUS_ID") {
    survey.notices.note(format("{} is read in nvidia-smi's order; programs count the same way only "
                               "with CUDA_DEVICE_ORDER=PCI_BUS_ID",
                               k_filter));
  }
  keep_visible(survey, environment, k_filter);
}

// Part of the toolkit. It serves old drivers and Jetson boards, and obeys the filter by itself.
void ask_device_query(Prober& prober, const Path& program, GpuSurvey& survey) {
  const os::Captured answer =
      prober.ask({{program.string()}, hardware_fingerprint(prober.environment())});
  survey.source = program.filename().string();
  if (answer.exit.ok()) survey.gpus = parse_device_query(answer.output);
  if (survey.gpus.empty()) {
    survey.failed_probes.push_back(
        {survey.source, Fault::no_tool, classify_failure("", answer).detail});
  }
}

}  // namespace

GpuSurvey survey_nvidia(Prober& prober, const std::vector<Path>& folders) {
  GpuSurvey survey;
  if (const Path smi = prober.find("nvidia-smi", folders); !smi.empty()) {
    ask_nvidia_smi(prober, smi, survey);
  } else {
    survey.failed_probes.push_back(
        {"nvidia-smi", Fault::no_tool, "not found", "install the NVIDIA driver"});
  }
  keep_distinct(survey, lookup(prober.environment(), k_filter));
  if (survey.gpus.empty() &&
      contains(std::array{Fault::no_tool, Fault::failed}, survey.failed_probes.back().fault)) {
    if (const Path query = prober.find("__nvcc_device_query", folders); !query.empty()) {
      ask_device_query(prober, query, survey);
      keep_distinct(survey, lookup(prober.environment(), k_filter));
    }
  }
  return survey;
}

}  // namespace gpubuild::host
