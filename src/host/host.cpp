#include "gpubuild/host/host.hpp"

#include "gpubuild/host/sysroot.hpp"

namespace gpubuild::host {

Host::Host(Environment environment, ProbeCaching caching)
    : m_prober(std::move(environment), caching) {}

void Host::assume_hardware(const SavedHost& saved) {
  m_hardware_is_saved = true;
  m_system = saved.system;
  m_limits = saved.limits;
  for (const gpu::Vendor vendor : {gpu::Vendor::amd, gpu::Vendor::nvidia}) {
    GpuSurvey& survey = m_gpus[vendor];
    survey.source = "the host file";
    survey.failed_probes = {{survey.source, FailedProbe::Fault::no_gpu,
                             format("no {} GPU", upper(vendor_name(vendor)))}};
    std::copy_if(saved.gpus.begin(), saved.gpus.end(), std::back_inserter(survey.gpus),
                 [&](const Gpu& gpu) { return gpu.target.vendor == vendor; });
    for (const Gpu& gpu : survey.gpus)
      survey.devices.push_back({gpu.target, std::to_string(survey.devices.size())});
  }
}

void Host::assume_toolchains(const SavedHost& saved) {
  m_is_saved = true;
  for (const Backend backend : {Backend::hip, Backend::cuda}) {
    m_toolchains[backend] = {
        .backend = backend,
        .problem =
            host_error(format("the host file lists no {} toolchain", upper(backend_name(backend))),
                       "save the file on a machine that has one, or choose another --backend")};
  }
  for (const Toolchain& toolchain : saved.toolchains) m_toolchains[toolchain.backend] = toolchain;
}

const System& Host::system() {
  if (!m_system) m_system = detect_system(m_prober.environment());
  return *m_system;
}

const Limits& Host::limits() {
  if (!m_limits) m_limits = detect_limits(m_prober.environment());
  return *m_limits;
}

const GpuSurvey& Host::gpus(gpu::Vendor vendor) {
  if (!m_gpus.contains(vendor)) {
    std::vector<Path> folders{sysroot(m_prober.environment()) / "usr/lib/wsl/lib"};
    if (const Path& root = found_toolchain(backend_for(vendor)).root; !root.empty()) {
      append(folders, {root / "bin", root / "llvm/bin", root / "lib/llvm/bin"});
    }
    m_gpus[vendor] = vendor == gpu::Vendor::amd ? survey_amd(m_prober, folders)
                                                : survey_nvidia(m_prober, folders);
  }
  return m_gpus.at(vendor);
}

void Host::distrust_remembered_gpus() {
  if (m_hardware_is_saved || !m_prober.stop_recalling()) return;
  for (const auto& surveyed : std::exchange(m_gpus, {})) gpus(surveyed.first);
}

Toolchain& Host::found_toolchain(Backend backend) {
  if (!m_toolchains.contains(backend)) {
    m_toolchains[backend] = backend == Backend::hip    ? find_rocm(m_prober)
                            : backend == Backend::cuda ? find_cuda(m_prober)
                                                       : Toolchain();
  }
  return m_toolchains.at(backend);
}

bool Host::has_toolchain(Backend backend) {
  const Toolchain& found = found_toolchain(backend);
  return !found.compiler.empty() || found.named_by_user;
}

const Toolchain& Host::toolchain(Backend backend) {
  Toolchain& found = found_toolchain(backend);
  if (!m_is_saved && !found.compiler.empty() && !contains(m_inspected, backend)) {
    m_inspected.push_back(backend);
    (backend == Backend::hip ? inspect_rocm : inspect_cuda)(m_prober, found);
  }
  return found;
}

}  // namespace gpubuild::host
