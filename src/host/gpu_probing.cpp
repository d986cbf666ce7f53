#include "gpu_probing.hpp"

#include "gpubuild/host/sysroot.hpp"
#include "gpubuild/os/file.hpp"

namespace gpubuild::host {
namespace {

using Fault = FailedProbe::Fault;

struct Symptom {
  std::string_view text;  // in lower case
  Fault fault;
  std::string_view fix;
};

constexpr Symptom k_symptoms[] = {
    {"/dev/kfd read-write: permission denied", Fault::no_permission,
     "join the device's group (sudo usermod -aG render,video $USER) and log in again"},
    {"permission", Fault::no_permission, "ask for access to the GPU's files in /dev"},
    {"/dev/kfd read-write: no such file", Fault::not_passed_in,
     "start the container with --device=/dev/kfd --device=/dev/dri"},
    {"module is not loaded", Fault::no_driver, "load it (sudo modprobe amdgpu)"},
    {"wsl environment detected", Fault::no_driver,
     "install AMD's Windows driver for WSL, and set HSA_ENABLE_DXG_DETECTION=1"},
    {"version mismatch", Fault::no_driver, "reboot to load the updated NVIDIA driver"},
    {"nvidia driver", Fault::no_driver, "install or load the NVIDIA driver (sudo modprobe nvidia)"},
    {"not a valid field", Fault::failed, "update the NVIDIA driver"},
    {"no devices were found", Fault::no_gpu, ""},
};

std::string_view headline(Fault fault) {
  switch (fault) {
  case Fault::no_tool: return "no tool that lists GPUs is installed";
  case Fault::no_gpu: return "this machine has no GPU";
  case Fault::failed: return "the tool that lists GPUs failed";
  case Fault::no_driver: return "the GPU driver is not loaded or not working";
  case Fault::not_passed_in: return "the GPU's device is not available in this container";
  case Fault::no_permission: return "you lack permission to open the GPU";
  case Fault::hidden: return "an environment variable hides every GPU";
  }
  return {};
}

// The minute at which the machine started, for a system that does not name each start.
std::string boot_time() {
  using namespace std::chrono;
  const auto since_epoch =
      system_clock::now().time_since_epoch() - steady_clock::now().time_since_epoch();
  return std::to_string(duration_cast<minutes>(since_epoch).count());
}

// The index of the one device that the item names, or nothing.
std::optional<size_t> named_device(const Gpus& gpus, const std::string& item) {
  std::optional<size_t> found;
  for (size_t index = 0; index < gpus.size(); ++index) {
    if (item == std::to_string(index) ||
        (item.starts_with("GPU-") && lower(gpus[index].uuid).starts_with(lower(item)))) {
      if (found) return std::nullopt;
      found = index;
    }
  }
  return found;
}

}  // namespace

std::string hardware_fingerprint(const Environment& environment) {
  const Path root = sysroot(environment);
  std::string text = read_file(root / "proc/sys/kernel/random/boot_id").value_or(boot_time());
  for (const char* folder :
       {"sys/class/kfd/kfd/topology/nodes", "proc/driver/nvidia/gpus", "dev/dri"}) {
    for (const Path& entry : list_folder(root / folder)) text += entry.string();
  }
  for (const char* device : {"dev/kfd", "dev/nvidiactl", "dev/dxg"}) {
    text += os::is_writable(root / device) ? os::file_stamp(root / device) : "-";
  }
  return text;
}

FailedProbe classify_failure(const std::string& tool, const os::Captured& answer) {
  constexpr size_t k_longest_detail = 300;
  const Words said = split(strip_escapes(answer.output), "\n");
  for (const Symptom& symptom : k_symptoms) {
    for (const std::string& line : said) {
      if (has_text(lower(line), symptom.text))
        return {tool, symptom.fault, line, std::string(symptom.fix)};
    }
  }
  if (answer.exit.timed_out) {
    return {tool, Fault::no_driver, answer.exit.describe(), "look for GPU errors in dmesg"};
  }
  return {tool, Fault::failed,
          said.empty() ? answer.exit.describe() : said.back().substr(0, k_longest_detail)};
}

void keep_visible(GpuSurvey& survey, const Environment& environment, const std::string& variable) {
  if (survey.gpus.empty() || !environment.contains(variable)) return;
  const std::string& value = environment.at(variable);
  const bool uuids_unknown = survey.gpus.front().uuid.empty() && has_text(value, "GPU-");
  // A slice of a card, or a card whose UUID the tool did not give, may be any of them.
  if (has_text(value, "MIG-") || uuids_unknown) return;

  std::vector<size_t> indices;
  for (const std::string& item : split(value, ",")) {
    const auto index = named_device(survey.gpus, item);
    if (!index || contains(indices, *index)) break;
    indices.push_back(*index);
  }
  Gpus visible;
  for (const size_t index : indices) visible.push_back(survey.gpus[index]);
  survey.gpus = visible;
  if (visible.empty()) {
    survey.failed_probes.push_back({survey.source, Fault::hidden,
                                    format("{}='{}' names none of its GPUs", variable, value),
                                    format("unset {}", variable)});
  }
}

void keep_distinct(GpuSurvey& survey, const std::string& filter) {
  const Words ids = split(filter, ",");
  const size_t known = survey.gpus.size();
  // keep_visible may not have known which cards those are, and a card can have several slices.
  const bool has_uuids = has_text(filter, "MIG-") || has_text(filter, "GPU-");
  survey.devices.clear();
  for (size_t at = 0; known > 0 && at < (has_uuids ? ids.size() : known); ++at) {
    survey.devices.push_back({survey.gpus[std::min(at, known - 1)].target,
                              at < ids.size() ? ids[at] : std::to_string(at)});
  }
  Gpus distinct;
  for (const Gpu& gpu : survey.gpus) {
    if (gpu.target.processor.empty()) {
      survey.notices.warn(
          format("{} lists a GPU without its architecture; it is left out", survey.source));
    } else if (!find_where(distinct, [&](const Gpu& seen) { return seen.target == gpu.target; })) {
      distinct.push_back(gpu);
    }
  }
  survey.gpus = distinct;
}

Error no_gpu_error(const std::vector<FailedProbe>& failed_probes) {
  FailedProbe most_telling{.fault = Fault::no_tool};
  std::string tried;
  for (const FailedProbe& probe : failed_probes) {
    if (&probe == &failed_probes.front() || probe.fault > most_telling.fault) most_telling = probe;
    tried += format("\n  tried {}: {}", probe.tool, probe.detail);
  }
  return host_error(format("cannot detect a GPU: {}{}", headline(most_telling.fault), tried),
                    format("{}{}name the target, as in -a gfx90a or -a sm_90", most_telling.fix,
                           most_telling.fix.empty() ? "" : ", or "));
}

}  // namespace gpubuild::host
