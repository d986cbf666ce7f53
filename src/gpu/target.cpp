#include "gpubuild/gpu/target.hpp"

#include "gpubuild/util/error.hpp"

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

Targets answers_for(const Targets& targets, const Target& wanted) {
  const Targets same = those_that(
      targets, [&](const Target& target) { return target.processor == wanted.processor; });
  if (same.empty()) {
    return those_that(targets, [&](const Target& target) {
      const Processor* known = find_processor(target.processor);
      return (known != nullptr && contains(known->runs_on, wanted.processor)) ||
             (target.processor == k_amd_spirv && wanted.vendor == Vendor::amd);
    });
  }
  const Targets variant = those_that(same, [&](const Target& target) {
    return std::includes(target.features.begin(), target.features.end(), wanted.features.begin(),
                         wanted.features.end());
  });
  return variant.empty() ? same : variant;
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
    for (const Target& target : answers_for(targets, wanted)) append_new(selected, target);
  }
  return selected;
}

}  // namespace gpubuild::gpu
