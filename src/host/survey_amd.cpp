#include "gpu_probing.hpp"
#include "gpubuild/host/sysroot.hpp"
#include "gpubuild/os/system.hpp"

namespace gpubuild::host {
namespace {

using Fault = FailedProbe::Fault;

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

  // Some builds of these tools obey the filters and some do not, so they are applied here instead.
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
    if (!find_where(gpus, [](const Gpu& gpu) { return !gpu.target.processor.empty(); })) {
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

}  // namespace

GpuSurvey survey_amd(Prober& prober, const std::vector<Path>& folders) {
  try {
    return AmdSurvey(prober, folders).run();
  } catch (const Error& error) {
    if (error.exit_status() != k_exit_host) throw;
    return {.failed_probes = {{"the AMD GPUs", Fault::hidden, error.what(), error.hint()}}};
  }
}

}  // namespace gpubuild::host
