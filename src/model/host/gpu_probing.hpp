// What the surveys of both vendors share.
#pragma once

#include "gpubuild/model/host/gpu_survey.hpp"

namespace gpubuild::host {

// Changes when a GPU or its driver comes or goes, which ends the life of a remembered answer.
std::string hardware_fingerprint(const Environment& environment);

// Goes by what the tool said.
FailedProbe classify_failure(const std::string& tool, const os::Captured& answer);

// Applies a variable such as CUDA_VISIBLE_DEVICES, if it is set. It lists indices or UUID prefixes;
// an item that names no device ends the list.
void keep_visible(GpuSurvey& survey, const Environment& environment, const std::string& variable);

// Lists the devices, by the names that `filter` gives them if there is one. Then drops repeats from
// the GPUs, and with a warning those whose processor is unknown.
void keep_distinct(GpuSurvey& survey, const std::string& filter);

}  // namespace gpubuild::host
