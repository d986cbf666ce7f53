// Everything that gpubuild knows about the machine, and its saved form in JSON. Each fact is found
// when it is first asked for.
#pragma once

#include "gpubuild/model/host/gpu_survey.hpp"
#include "gpubuild/model/host/limits.hpp"
#include "gpubuild/model/host/os_release.hpp"
#include "gpubuild/model/host/toolchain.hpp"

namespace gpubuild::host {

// A machine as `detect --json` saved it.
struct SavedHost {
  System system;
  Limits limits;
  Gpus gpus;
  std::vector<Toolchain> toolchains;
};

class Host {
public:
  // `rocm_path` is as for find_rocm.
  Host(Environment environment, ProbeCaching caching, std::string rocm_path = {});
  // Takes the system, its limits and its GPUs from the saved host instead of looking for them.
  void assume_hardware(const SavedHost& saved);
  // Takes the toolchains from the saved host too. Nothing is then known of the host's files.
  void assume_toolchains(const SavedHost& saved);
  bool is_saved() const { return m_is_saved; }
  Prober& prober() { return m_prober; }

  const System& system();
  const Limits& limits();
  const GpuSurvey& gpus(gpu::Vendor vendor);
  bool has_surveyed(gpu::Vendor vendor) const { return m_gpus.contains(vendor); }
  // Probes the GPUs again if cached answers were used, since the user may have fixed the driver.
  void distrust_remembered_gpus();

  // Whether a toolchain is found, or was named by the user even if it is missing. Runs no compiler.
  bool has_toolchain(Backend backend);
  const Toolchain& toolchain(Backend backend);
  // Changes to another toolkit if one can build all the targets, and the user has named none.
  bool prefer_toolchain_for(Backend backend, const gpu::Targets& targets);

private:
  Toolchain& found_toolchain(Backend backend);

  Prober m_prober;
  std::string m_rocm_path;
  bool m_hardware_is_saved = false;
  bool m_is_saved = false;
  std::optional<System> m_system;
  std::optional<Limits> m_limits;
  std::map<gpu::Vendor, GpuSurvey> m_gpus;
  std::map<Backend, Toolchain> m_toolchains;
  std::vector<Backend> m_inspected;
};

// Probes everything, and returns the JSON that `detect --json` prints and --host-file reads.
std::string host_json(Host& host);
// Reads that JSON. Throws a usage error that names the file and the key.
SavedHost read_host_file(const Path& file);

}  // namespace gpubuild::host
