#include "gpubuild/model/host/host.hpp"

#include "gpubuild/base/json.hpp"
#include "gpubuild/model/gpu/target_spec.hpp"

namespace gpubuild::host {
namespace {

constexpr int k_schema = 1;

Json toolchain_json(const Toolchain& toolchain) {
  return {{"backend", backend_name(toolchain.backend)},
          {"version", toolchain.version},
          {"root", toolchain.root.generic_string()},
          {"compiler", toolchain.compiler.generic_string()},
          {"device_compiler", toolchain.device_compiler.generic_string()},
          {"device_libraries", toolchain.device_libraries.generic_string()},
          {"origin", toolchain.origin},
          {"architectures", toolchain.targets}};
}

Toolchain read_toolchain(const Json& entry) {
  return {.backend = parse_backend(entry.value("backend", "")),
          .root = entry.value("root", ""),
          .compiler = entry.value("compiler", ""),
          .origin = "the host file",
          .version = entry.value("version", ""),
          .device_compiler = entry.value("device_compiler", ""),
          .device_libraries = entry.value("device_libraries", ""),
          .targets = entry.value("architectures", Words())};
}

Limit read_limit(const Json& root, const char* key) {
  if (!root.contains(key) || !root[key].is_number_unsigned() || root[key].get<int64_t>() < 1) {
    throw usage_error(format("\"{}\" must be a whole number above 0", key));
  }
  return {root[key], "the host file"};
}

SavedHost read_host(const Json& root) {
  if (!root.is_object()) throw usage_error("this is not a JSON object");
  if (root.value("schema", k_schema) > k_schema)
    throw usage_error("a newer gpubuild wrote this file");
  const Json& system = root.at("os");
  SavedHost host{.system = {.family = system.at("family"),
                            .id = system.value("id", ""),
                            .version_id = system.value("version_id", ""),
                            .arch = system.value("arch", "x86_64"),
                            .id_like = system.value("id_like", Words())},
                 .limits = {read_limit(root, "cores"), read_limit(root, "memory_bytes")}};
  for (const Json& entry : root.value("gpus", Json::array())) {
    const std::string name = entry.at("architecture");
    const auto target = gpu::parse_target_name(name);
    if (!target) throw usage_error(format("'{}' is not a GPU architecture", name));
    host.gpus.push_back({*target, entry.value("integrated", false)});
  }
  for (const Json& entry : root.value("toolchains", Json::array())) {
    host.toolchains.push_back(read_toolchain(entry));
  }
  return host;
}

}  // namespace

Host::Host(Environment environment, ProbeCaching caching, std::string rocm_path)
    : m_prober(std::move(environment), caching), m_rocm_path(std::move(rocm_path)) {}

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
    m_toolchains[backend] = backend == Backend::hip    ? find_rocm(m_prober, m_rocm_path)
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

bool Host::prefer_toolchain_for(Backend backend, const gpu::Targets& targets) {
  constexpr size_t k_most_tried = 16;
  if (backend == Backend::cpu || m_is_saved || toolchain(backend).named_by_user) return false;
  const bool is_hip = backend == Backend::hip;
  for (Toolchain& other : (is_hip ? unnamed_rocms : unnamed_cudas)(m_prober, k_most_tried)) {
    (is_hip ? inspect_rocm : inspect_cuda)(m_prober, other);
    const auto is_unknown = [&](const gpu::Target& target) { return !other.can_build(target); };
    if (other.problem || other.targets.empty() || find_where(targets, is_unknown)) continue;
    found_toolchain(backend) = std::move(other);
    return true;
  }
  return false;
}

std::string host_json(Host& host) {
  const System& system = host.system();
  Json root{{"schema", k_schema},
            {"os",
             {{"family", system.family},
              {"id", system.id},
              {"version_id", system.version_id},
              {"arch", system.arch},
              {"id_like", system.id_like},
              {"distribution_family", system.distribution_family()}}},
            {"cores", host.limits().cores.amount},
            {"memory_bytes", host.limits().memory.amount},
            {"gpus", Json::array()},
            {"toolchains", Json::array()}};
  for (const gpu::Vendor vendor : {gpu::Vendor::amd, gpu::Vendor::nvidia}) {
    for (const Gpu& gpu : host.gpus(vendor).gpus) {
      root["gpus"].push_back({{"vendor", vendor_name(vendor)},
                              {"architecture", gpu.target.name()},
                              {"integrated", gpu.integrated}});
    }
    const Toolchain& toolchain = host.toolchain(backend_for(vendor));
    if (!toolchain.compiler.empty()) root["toolchains"].push_back(toolchain_json(toolchain));
  }
  return json_text(root);
}

SavedHost read_host_file(const Path& file) {
  const std::string hint = "make one with: gpubuild detect --json > host.json";
  const auto text = read_file(file, 1 << 20);
  if (!text) throw usage_error(format("cannot read the host file {}", file), hint);
  try {
    return read_host(parse_json(plain_utf8(*text)));
  } catch (const Json::exception& error) {
    throw usage_error(complaint_of(error), hint).at(file.string());
  } catch (const Error& error) {
    throw usage_error(error.what(), hint).at(file.string());
  }
}

}  // namespace gpubuild::host
