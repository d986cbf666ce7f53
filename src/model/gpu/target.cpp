#include "gpubuild/model/gpu/target.hpp"

#include <tuple>

#include "gpubuild/base/error.hpp"
#include "gpubuild/model/gpu/target_spec.hpp"

namespace gpubuild::gpu {
namespace {

Words feature_names(const Target& target) {
  Words names;
  for (const std::string& feature : target.features) names.emplace_back(trim(feature, "+-"));
  return names;
}

template <typename Predicate>
Targets those_that(const Targets& targets, Predicate matches) {
  Targets result;
  std::copy_if(targets.begin(), targets.end(), std::back_inserter(result), matches);
  return result;
}

bool is_for_processor(const Target& held, const Target& wanted) {
  if (held.processor == wanted.processor) return true;
  const Processor* generic = find_processor(held.processor);
  return generic != nullptr && contains(generic->runs_on, wanted.processor);
}

Targets matches_for(const Targets& targets, const Target& wanted) {
  const Targets same = those_that(
      targets, [&](const Target& target) { return target.processor == wanted.processor; });
  if (same.empty()) {
    return those_that(targets, [&](const Target& target) {
      return is_for_processor(target, wanted) ||
             (target.processor == k_amd_spirv && wanted.vendor == Vendor::amd);
    });
  }
  const Targets variant = those_that(same, [&](const Target& target) {
    return std::includes(target.features.begin(), target.features.end(), wanted.features.begin(),
                         wanted.features.end());
  });
  return variant.empty() ? same : variant;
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

std::string Target::name() const {
  if (vendor == Vendor::nvidia) {
    return format("{}_{}{}", ptx ? "compute" : "sm", processor, join(features, ""));
  }
  return features.empty() ? processor : format("{}:{}", processor, join(features, ":"));
}

Words target_names(const Targets& targets) {
  Words names;
  for (const Target& target : targets) names.push_back(target.name());
  return names;
}

Words cmake_names(const Targets& targets) {
  Words names;
  for (const Target& target : targets) {
    if (target.vendor == Vendor::amd) {
      names.push_back(target.name());
      continue;
    }
    Target twin = target;
    twin.ptx = !target.ptx;
    const char* const only = target.ptx ? "-virtual" : "-real";
    append_new(names, format("{}{}{}", target.processor, join(target.features, ""),
                             contains(targets, twin) ? "" : only));
  }
  return names;
}

void check_combination(const Targets& targets) {
  for (const Target& a : targets) {
    for (const Target& b : targets) {
      if (a.vendor != b.vendor) {
        throw usage_error(format("'{}' and '{}' are from different vendors", a.name(), b.name()),
                          "build once for each vendor, each with its own --build_dir");
      }
      if (a.vendor == Vendor::amd && a.processor == b.processor &&
          feature_names(a) != feature_names(b)) {
        throw usage_error(
            format("'{}' conflicts with '{}'", a.name(), b.name()),
            format("state a feature for every {0} or for none: '{0}' alone runs in every mode, "
                   "and '{0}:xnack-;{0}:xnack+' builds both",
                   a.processor));
      }
      // nvcc takes their PTX together, and either beside the `a` variant.
      if (a.processor == b.processor && !a.ptx && !b.ptx && a.features.empty() &&
          b.features == Words{"f"}) {
        throw usage_error(format("'{}' conflicts with '{}'", a.name(), b.name()),
                          format("keep one: {} runs wherever {} does", b.name(), a.name()));
      }
    }
  }
}

Targets select_targets(const Targets& targets, const Targets& filter) {
  Targets selected;
  for (const Target& wanted : filter) {
    for (const Target& target : matches_for(targets, wanted)) append_new(selected, target);
  }
  return selected;
}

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

Targets not_running(const Targets& wanted, const Targets& held) {
  Targets missing = lacking(wanted, held);
  std::erase_if(missing, [&](const Target& one) {
    Targets alike = held;
    std::erase_if(alike, [&](const Target& code) { return code.ptx != one.ptx; });
    return one.vendor == Vendor::nvidia && one.features.empty() && can_run(one, alike);
  });
  return missing;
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
