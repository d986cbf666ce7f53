#include "gpubuild/model/host/gpu_survey.hpp"

#include "gpubuild/base/os/file.hpp"
#include "gpubuild/base/os/system.hpp"
#include "gpubuild/model/host/limits.hpp"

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

// The minute at which the machine started, for a system without a boot ID.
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

// Changes when a GPU or its driver comes or goes, so that remembered probes are run again.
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

// Tells from a tool's output why it failed.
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

// Applies a variable such as CUDA_VISIBLE_DEVICES, if it is set. It lists indices or UUID prefixes;
// an item that names no device ends the list.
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

// Lists the devices, by the names that `filter` gives them if there is one. Then drops repeats from
// the GPUs, and with a warning those whose processor is unknown.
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

bool names_a_processor(const Gpus& gpus) {
  return find_where(gpus, [](const Gpu& gpu) { return !gpu.target.processor.empty(); });
}

// AMD

const std::string k_runtime_filter = "ROCR_VISIBLE_DEVICES";
const std::string k_override = "HSA_OVERRIDE_GFX_VERSION";
// HIP follows the first of these that is set. GPU_DEVICE_ORDINAL is for OpenCL alone.
const Words k_hip_filters{"HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"};

class AmdSurvey {
public:
  AmdSurvey(Prober& prober, const std::vector<Path>& folders)
      : m_prober(prober), m_env(prober.environment()), m_folders(folders) {}

  GpuSurvey run() {
    if (os::family() == "windows" ? try_hipinfo() || try_amdgpu_arch()
                                  : try_rocminfo() || try_amdgpu_arch() || try_topology()) {
      apply_override();
      if (m_survey.source != "rocminfo") keep_visible(m_survey, m_env, k_runtime_filter);
      const auto* filter =
          find_where(k_hip_filters, [&](const auto& name) { return m_env.contains(name); });
      if (filter != nullptr) keep_visible(m_survey, m_env, *filter);
      keep_distinct(m_survey, filter != nullptr ? m_env.at(*filter) : "");
    }
    return m_survey;
  }

private:
  // Each try_ function returns whether its answer is final, which "no GPU" can be.
  bool try_rocminfo() {
    auto answer = ask("rocminfo", {});
    if (!answer) return false;
    const std::string wsl_switch = "HSA_ENABLE_DXG_DETECTION";
    const bool on_wsl = has_text(answer->output, "WSL") || path_exists(sysroot(m_env) / "dev/dxg");
    if (on_wsl && parse_rocminfo(answer->output).empty() && !m_env.contains(wsl_switch)) {
      answer = ask("rocminfo", {.set = {{wsl_switch, "1"}}});
      if (answer->exit.ok())
        m_survey.notices.note(format("on this WSL host, programs need {}=1", wsl_switch));
    }
    if (!answer->exit.ok() || !has_text(answer->output, "Agent ")) return fail("rocminfo", *answer);
    if (!accept("rocminfo", parse_rocminfo(answer->output)) && m_env.contains(k_runtime_filter)) {
      m_survey.failed_probes.back() = {"rocminfo", Fault::hidden,
                                       format("no GPU with {} set", k_runtime_filter),
                                       format("unset {}", k_runtime_filter)};
    }
    return true;
  }

  bool try_amdgpu_arch() {
    const char* const tool = m_prober.find("offload-arch", m_folders).empty() ||
                                     !m_prober.find("amdgpu-arch", m_folders).empty()
                                 ? "amdgpu-arch"
                                 : "offload-arch";
    const auto answer = ask(tool, unfiltered());
    if (!answer) return false;
    return answer->exit.ok() ? accept(tool, parse_target_lines(answer->output))
                             : fail(tool, *answer);
  }

  bool try_hipinfo() {
    const auto answer = ask("hipInfo", unfiltered());
    if (!answer) return false;
    const Gpus gpus = parse_hipinfo(answer->output);
    if (!answer->exit.ok()) {
      if (gpus.empty()) return fail("hipInfo", *answer);
      m_survey.notices.warn("hipInfo failed after listing GPUs: " +
                            classify_failure("", *answer).detail);
    }
    return accept("hipInfo", gpus);
  }

  bool try_topology() {
    const std::string name = "the KFD topology";
    if (!is_folder(topology())) {
      m_survey.failed_probes.push_back({name, Fault::no_tool, "the kernel has none"});
      return false;
    }
    return accept(name, read_kfd_topology(topology()));
  }

  Path topology() const { return sysroot(m_env) / "sys/class/kfd/kfd/topology/nodes"; }

  // Some builds of AMD's tools obey the VISIBLE_DEVICES filters and some do not, so the tools run
  // without them and the filters are applied here.
  static Prober::Question unfiltered() {
    Prober::Question question{.unset = k_hip_filters};
    question.unset.push_back(k_runtime_filter);
    return question;
  }

  std::optional<os::Captured> ask(const std::string& tool, Prober::Question question) {
    const Path program = m_prober.find(tool, m_folders);
    if (program.empty()) {
      m_survey.failed_probes.push_back({tool, Fault::no_tool, "not found", "install " + tool});
      return std::nullopt;
    }
    question.argv = {program.string()};
    question.circumstances = hardware_fingerprint(m_env);
    return m_prober.ask(question);
  }

  bool fail(const std::string& tool, const os::Captured& answer) {
    m_survey.failed_probes.push_back(classify_failure(tool, answer));
    return false;
  }

  bool accept(const std::string& tool, const Gpus& gpus) {
    if (!names_a_processor(gpus)) {
      m_survey.failed_probes.push_back(
          gpus.empty() ? FailedProbe{tool, Fault::no_gpu, "it lists no GPU"}
                       : FailedProbe{tool, Fault::failed, "it does not name the GPU"});
      return false;
    }
    for (const FailedProbe& probe : m_survey.failed_probes) {
      if (probe.fault > Fault::no_gpu) {
        m_survey.notices.warn(
            format("{} failed, so {} was asked: {}", probe.tool, tool, probe.detail));
      }
    }
    m_survey.gpus = gpus;
    m_survey.source = tool;
    return true;
  }

  // The runtime loads code for the overriding version only, whatever the GPU really is.
  void apply_override() {
    const Gpus real = read_kfd_topology(topology());
    Words told;
    for (Gpu& gpu : m_survey.gpus) {
      const std::string for_node = format("{}_{}", k_override, gpu.node);
      const std::string name = m_env.contains(for_node) ? for_node : k_override;
      const std::string value = lookup(m_env, name);
      if (value.empty()) continue;
      const gpu::Target target = override_target(name, value);
      const Gpu* same = find_where(real, [&](const Gpu& other) { return other.node == gpu.node; });
      const std::string hidden = (same != nullptr ? *same : gpu).target.processor;
      append_new(told,
                 format("{}={} hides the real GPU{}, so it counts as {}", name, value,
                        hidden == target.processor ? "" : format(" ({})", hidden), target.name()));
      if (gpu.target.processor != target.processor) gpu.target = target;
    }
    for (const std::string& text : told) m_survey.notices.warn(text);
  }

  static gpu::Target override_target(const std::string& name, const std::string& value) {
    const Words parts = split(value, ".");
    const auto part = [&](size_t at) { return parse_integer(parts[at]).value_or(-1); };
    const auto target =
        parts.size() == 3 ? amd_target_of_version(part(0), part(1), part(2)) : std::nullopt;
    if (!target) {
      throw host_error(
          format("{}={} is not a GPU version, so ROCm will not start", name, value),
          "unset it, or give three decimal numbers: gfx1030 is 10.3.0, gfx90a is 9.0.10");
    }
    return *target;
  }

  Prober& m_prober;
  const Environment& m_env;
  const std::vector<Path>& m_folders;
  GpuSurvey m_survey;
};

// NVIDIA

const std::string k_cuda_filter = "CUDA_VISIBLE_DEVICES";

void ask_nvidia_smi(Prober& prober, const Path& program, GpuSurvey& survey) {
  const Environment& environment = prober.environment();
  const std::string filter = lookup(environment, k_cuda_filter);
  const os::Captured answer = prober.ask(
      {{program.string(),
        has_text(filter, "GPU-") ? "--query-gpu=compute_cap,uuid" : "--query-gpu=compute_cap",
        "--format=csv,noheader"},
       hardware_fingerprint(environment)});
  survey.source = "nvidia-smi";
  if (answer.exit.ok()) survey.gpus = parse_nvidia_smi(answer.output);
  if (!names_a_processor(survey.gpus)) {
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
                               k_cuda_filter));
  }
  keep_visible(survey, environment, k_cuda_filter);
}

// __nvcc_device_query is part of the toolkit. It serves old drivers and Jetson boards, and obeys
// CUDA_VISIBLE_DEVICES by itself.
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

GpuSurvey survey_amd(Prober& prober, const std::vector<Path>& folders) {
  try {
    return AmdSurvey(prober, folders).run();
  } catch (const Error& error) {
    if (error.exit_status() != k_exit_host) throw;
    return {.failed_probes = {{"the AMD GPUs", Fault::hidden, error.what(), error.hint()}}};
  }
}

GpuSurvey survey_nvidia(Prober& prober, const std::vector<Path>& folders) {
  GpuSurvey survey;
  if (const Path smi = prober.find("nvidia-smi", folders); !smi.empty()) {
    ask_nvidia_smi(prober, smi, survey);
  } else {
    survey.failed_probes.push_back(
        {"nvidia-smi", Fault::no_tool, "not found", "install the NVIDIA driver"});
  }
  keep_distinct(survey, lookup(prober.environment(), k_cuda_filter));
  if (survey.gpus.empty() &&
      contains(std::array{Fault::no_tool, Fault::failed}, survey.failed_probes.back().fault)) {
    if (const Path query = prober.find("__nvcc_device_query", folders); !query.empty()) {
      ask_device_query(prober, query, survey);
      keep_distinct(survey, lookup(prober.environment(), k_cuda_filter));
    }
  }
  return survey;
}

}  // namespace gpubuild::host
