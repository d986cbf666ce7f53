#include "gpubuild/gpu/coverage.hpp"

#include <tuple>

#include "gpubuild/gpu/target_spec.hpp"

namespace gpubuild::gpu {
namespace {

bool is_for_processor(const Target& held, const Target& wanted) {
  if (held.processor == wanted.processor) return true;
  const Processor* generic = find_processor(held.processor);
  return generic != nullptr && contains(generic->runs_on, wanted.processor);
}

// Code that states a feature runs only in that mode, and XNACK is off unless it is asked for.
bool runs_in_mode_of(const Target& held, const Target& wanted) {
  for (const std::string& feature : held.features) {
    const std::string opposite =
        feature.substr(0, feature.size() - 1) + (feature.ends_with('+') ? "-" : "+");
    if (contains(wanted.features, opposite)) return false;
  }
  return !contains(held.features, "xnack+") || contains(wanted.features, "xnack+");
}

bool stands_in_for(const Target& held, const Target& wanted) {
  if (!is_for_processor(held, wanted) || held.ptx != wanted.ptx) return false;
  if (held.vendor == Vendor::amd) return runs_in_mode_of(held, wanted);
  return wanted.features.empty() || wanted.features == held.features;
}

}  // namespace

Targets lacking(const Targets& wanted, const Targets& held) {
  Targets missing = wanted;
  std::erase_if(missing, [&](const Target& one) {
    return find_where(held, [&](const Target& code) { return stands_in_for(code, one); });
  });
  return missing;
}

Targets for_other_gpus(const Targets& wanted, const Targets& held) {
  Targets others = held;
  std::erase_if(others, [&](const Target& code) {
    return find_where(wanted, [&](const Target& one) { return is_for_processor(code, one); });
  });
  return others;
}

bool can_run(const Target& gpu, const Targets& held) {
  return find_where(held, [&](const Target& code) {
    if (code.vendor != gpu.vendor) return false;
    if (gpu.vendor == Vendor::amd || contains(code.features, "a"))
      return is_for_processor(code, gpu);
    const int64_t has = parse_integer(gpu.processor).value_or(0);
    const int64_t needs = parse_integer(code.processor).value_or(0);
    return needs <= has && (needs / 10 == has / 10 || (code.ptx && code.features.empty()));
  });
}

Targets parse_target_names(const Words& names) {
  Targets targets;
  for (const std::string& name : names) {
    if (const auto target = parse_target_name(name)) targets.push_back(*target);
  }
  return targets;
}

Targets parse_cmake_names(const Words& names) {
  Words plain;
  for (const std::string& name : names) {
    const auto [number, only] = split_once(name, "-");
    if (!parse_nvidia_target(number)) {
      plain.push_back(name);
      continue;
    }
    if (only != "virtual") plain.push_back("sm_" + std::string(number));
    if (only != "real") plain.push_back("compute_" + std::string(number));
  }
  return parse_target_names(plain);
}

std::string describe_targets(const Targets& targets) {
  Targets sorted = targets;
  std::sort(sorted.begin(), sorted.end(), [](const Target& a, const Target& b) {
    const auto key = [](const Target& t) {
      return std::tuple(t.vendor, t.processor.size(), t.processor, t.features, t.ptx);
    };
    return key(a) < key(b);
  });
  return join(target_names(sorted), " ");
}

}  // namespace gpubuild::gpu
