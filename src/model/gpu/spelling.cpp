#include "gpubuild/model/gpu/spelling.hpp"

#include "gpubuild/base/format.hpp"
#include "gpubuild/model/gpu/target_spec.hpp"

namespace gpubuild::gpu {
namespace {

constexpr std::string_view k_separators = ";, ";

// The letters before the number, as in "sm_75".
std::string_view prefix_of(std::string_view item) {
  return item.substr(0, item.find_first_of("0123456789"));
}

bool is_nvidia_item(std::string_view item) {
  const std::string_view prefix = prefix_of(item);
  const auto target = parse_nvidia_target(
      item.substr(prefix.size(), item.find_first_of("+-", prefix.size()) - prefix.size()));
  if (!target || !contains(Words{"", "sm", "sm_", "compute_", "cc"}, lower(prefix))) return false;
  // Projects still list these, which no supported toolkit builds.
  const Words retired{"20", "21", "30", "32", "35", "37"};
  return find_processor(target->processor) != nullptr || contains(retired, target->processor);
}

Words nvidia_items(const Targets& targets, std::string_view example) {
  if (has_text(example, "-real") || has_text(example, "-virtual")) return cmake_names(targets);
  Words items;
  for (const Target& target : targets) {
    const std::string number = target.processor + join(target.features, "");
    if (example.starts_with("-gencode")) {
      items.push_back(format("-gencode=arch=compute_{},code={}", number, target.name()));
      continue;
    }
    std::string item = number;
    if (has_text(example, ".")) {
      Target ptx = target;
      ptx.ptx = true;
      item.insert(target.processor.size() - 1, ".");
      if (contains(targets, ptx)) item += "+PTX";
    }
    append_new(items, format("{}{}", prefix_of(example), item));
  }
  return items;
}

Words amd_items(const Targets& targets, std::string_view example) {
  Words items;
  for (const Target& target : targets)
    append_new(items, example.ends_with(':') ? target.processor : target.name());
  return items;
}

// The values of "NAME VALUE" and "NAME=VALUE", for any of the names.
Words values_of(const Words& flags, const Words& names) {
  Words values;
  for (size_t at = 0; at < flags.size(); ++at) {
    const auto [name, attached] = split_once(flags[at], "=");
    if (!contains(names, name)) continue;
    if (name != flags[at]) {
      values.emplace_back(attached);
    } else if (at + 1 < flags.size()) {
      values.push_back(flags[++at]);
    }
  }
  return values;
}

void add(FlagTargets& result, const std::string& list, bool with_ptx) {
  for (const std::string& item : split(list, ",[]\"'\\")) {
    // The device link turns LTO IR into machine code.
    auto target = parse_target_name(replace_all(item, "lto_", "sm_"));
    const bool is_misspelt = item.ends_with("-real") || item.ends_with("-virtual");
    if (is_misspelt || contains(Words{"native", "all", "all-major"}, item)) result.word = item;
    if (!target) continue;
    append_new(result.targets, *target);
    target->ptx = target->vendor == Vendor::nvidia;
    if (with_ptx) append_new(result.targets, *target);
  }
}

}  // namespace

std::string spelled_like(const Targets& targets, std::string_view example) {
  example = trim(example);
  const size_t gap = example.find_first_of(example.starts_with('-') ? "; " : k_separators);
  const std::string_view separator = gap == std::string_view::npos ? ";" : example.substr(gap, 1);
  const bool is_nvidia = !targets.empty() && targets[0].vendor == Vendor::nvidia;
  return join(is_nvidia ? nvidia_items(targets, example) : amd_items(targets, example), separator);
}

bool is_target_list(std::string_view text, Vendor vendor) {
  const Words items = split(text, k_separators);
  return !items.empty() && std::all_of(items.begin(), items.end(), [&](const std::string& item) {
    return vendor == Vendor::amd ? parse_amd_target(item).has_value() : is_nvidia_item(item);
  });
}

FlagTargets targets_in_flags(const Words& flags) {
  FlagTargets result;
  for (const std::string& value : values_of(flags, {"-gencode", "--generate-code"}))
    add(result, std::string(split_once(value, "code=").second), false);

  // Alone, -arch stands for the machine code and its PTX. nvcc takes the last one.
  const Words codes = values_of(flags, {"-code", "--gpu-code"});
  const Words architectures = values_of(flags, {"-arch", "--gpu-architecture"});
  for (const std::string& value : codes) add(result, value, false);
  if (codes.empty() && !architectures.empty()) add(result, architectures.back(), true);

  const bool clang_adds_ptx = values_of(flags, {"--no-cuda-include-ptx"}).empty();
  for (const std::string& value :
       values_of(flags, {"--offload-arch", "--cuda-gpu-arch", "--amdgpu-target"})) {
    add(result, value, clang_adds_ptx);
  }
  for (const std::string& value : values_of(flags, {"-gpu"}))
    add(result, replace_all(value, "cc", "sm_"), true);
  // OpenMP's offloading hands this on to the GPU's compiler, alone or inside another option.
  for (const std::string& flag : flags) {
    const std::string value(split_once(flag, "-march=").second);
    if (value.starts_with("gfx") || value.starts_with("sm_")) add(result, value, false);
  }

  FlagTargets withdrawn;
  for (const std::string& value : values_of(flags, {"--no-offload-arch", "--no-cuda-gpu-arch"}))
    add(withdrawn, value, true);
  std::erase_if(result.targets, [&](const Target& t) { return contains(withdrawn.targets, t); });
  return result;
}

}  // namespace gpubuild::gpu
