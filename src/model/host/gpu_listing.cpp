// Parses the output of the tools that list GPUs.
#include <charconv>
#include <map>

#include "gpubuild/base/format.hpp"
#include "gpubuild/model/gpu/target_spec.hpp"
#include "gpubuild/model/host/gpu_survey.hpp"

namespace gpubuild::host {
namespace {

// The GPU with that target name; nothing for a generic target or a placeholder.
std::optional<Gpu> amd_device(std::string_view name) {
  auto target = gpu::parse_amd_target(trim(name));
  if (!target || target->processor.ends_with("-generic")) return std::nullopt;
  // ECC is a setting of one card, and code that leaves it open runs on all of them.
  std::erase_if(target->features,
                [](const auto& feature) { return feature.starts_with("sramecc"); });
  const gpu::Processor* known = gpu::find_processor(target->processor);
  return Gpu{*target, known != nullptr && known->integrated};
}

using Fields = std::vector<std::pair<std::string, std::string>>;

// "label: value" lines, grouped by the lines that start with `heading`.
std::vector<Fields> records(std::string_view output, std::string_view heading) {
  std::vector<Fields> result;
  const std::string plain = strip_escapes(output);
  for (const std::string_view line : lines(plain)) {
    if (line.starts_with(heading)) result.emplace_back();
    const auto [label, value] = split_once(line, ":");
    if (!result.empty()) result.back().emplace_back(trim(label), trim(value));
  }
  return result;
}

std::string first(const Fields& fields, std::string_view label) {
  const auto* found = find_where(fields, [&](const auto& field) { return field.first == label; });
  return found != nullptr ? found->second : "";
}

std::optional<Gpu> kfd_device(std::string_view properties) {
  std::map<std::string_view, uint64_t> values;
  for (const std::string_view line : lines(properties)) {
    const auto [key, text] = split_once(trim(line), " ");
    std::from_chars(text.data(), text.data() + text.size(), values[key]);
  }
  const auto version = static_cast<int64_t>(values["gfx_target_version"]);
  if (version == 0 && values["simd_count"] == 0) return std::nullopt;
  const auto target = amd_target_of_version(version / 10000, version / 100 % 100, version % 100);
  Gpu device = target ? amd_device(target->processor).value_or(Gpu()) : Gpu();
  if (values["unique_id"] != 0) device.uuid = format("GPU-{:016x}", values["unique_id"]);
  return device;
}

}  // namespace

std::optional<gpu::Target> amd_target_of_version(int64_t major, int64_t minor, int64_t stepping) {
  if (minor < 0 || minor > 15 || stepping < 0 || stepping > 15) return std::nullopt;
  return gpu::parse_amd_target(format("gfx{}{:x}{:x}", major, minor, stepping));
}

Gpus parse_rocminfo(std::string_view output) {
  Gpus gpus;
  for (const Fields& agent : records(output, "Agent ")) {
    if (first(agent, "Device Type") != "GPU") continue;
    std::optional<Gpu> device;
    for (const auto& [label, value] : agent) {
      if (!device && label == "Name") device = amd_device(split_once(value, "amdhsa--").second);
    }
    Gpu& gpu = gpus.emplace_back(device.value_or(amd_device(first(agent, "Name")).value_or(Gpu())));
    gpu.integrated = gpu.integrated || has_text(first(agent, "Memory Properties"), "APU");
    gpu.uuid = first(agent, "Uuid");
    gpu.node = first(agent, "Node");
  }
  return gpus;
}

Gpus parse_target_lines(std::string_view output) {
  Gpus gpus;
  for (const std::string_view line : lines(output)) {
    if (const auto device = amd_device(line)) gpus.push_back(*device);
  }
  return gpus;
}

Gpus parse_hipinfo(std::string_view output) {
  Gpus gpus;
  for (const Fields& device : records(output, "device#")) {
    Gpu& gpu = gpus.emplace_back(amd_device(first(device, "gcnArchName")).value_or(Gpu()));
    gpu.integrated = gpu.integrated || first(device, "isIntegrated") == "1";
  }
  return gpus;
}

Gpus read_kfd_topology(const Path& nodes) {
  std::map<int64_t, Gpu> by_node;
  for (const Path& folder : list_folder(nodes)) {
    const auto node = parse_integer(folder.filename().string());
    auto device = kfd_device(read_file(folder / "properties").value_or(""));
    if (!node || !device) continue;
    device->node = std::to_string(*node);
    by_node[*node] = *device;
  }
  Gpus gpus;
  for (const auto& [node, device] : by_node) gpus.push_back(device);
  return gpus;
}

Gpus parse_nvidia_smi(std::string_view output) {
  Gpus gpus;
  for (const std::string_view line : lines(output)) {
    const auto [capability, uuid] = split_once(trim(line), ",");
    const auto target =
        has_text(capability, ".") ? gpu::parse_nvidia_target(capability) : std::nullopt;
    if (target || capability.starts_with('[')) {  // "[N/A]" still has its index
      gpus.push_back(
          {target.value_or(gpu::Target{gpu::Vendor::nvidia}), false, std::string(trim(uuid))});
    }
  }
  return gpus;
}

Gpus parse_device_query(std::string_view output) {
  Gpus gpus;
  for (const std::string& word : split(output, ",\n")) {
    if (const auto target = gpu::parse_nvidia_target(word)) gpus.push_back({*target});
  }
  return gpus;
}

}  // namespace gpubuild::host
