#include "gpubuild/host/host_file.hpp"

#include "gpubuild/gpu/target_spec.hpp"
#include "gpubuild/util/encoding.hpp"
#include "gpubuild/util/json.hpp"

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
