#include "gpubuild/gpu/flags.hpp"

#include "gpubuild/gpu/target_spec.hpp"

namespace gpubuild::gpu {
namespace {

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

  FlagTargets withdrawn;
  for (const std::string& value : values_of(flags, {"--no-offload-arch", "--no-cuda-gpu-arch"}))
    add(withdrawn, value, true);
  std::erase_if(result.targets, [&](const Target& t) { return contains(withdrawn.targets, t); });
  return result;
}

}  // namespace gpubuild::gpu
