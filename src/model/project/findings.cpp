#include "gpubuild/model/project/findings.hpp"

#include "gpubuild/base/format.hpp"
#include "gpubuild/model/gpu/spelling.hpp"

namespace gpubuild::project {

const Words& names_for(Adjustment::Kind /*kind*/) {
  static const Words k_names{"gpu", "tests", "list", "processor"};
  return k_names;
}

std::string Adjustment::role() const {
  if (respells()) return "the list in the spelling that the project reads";
  switch (kind) {
  case Kind::gpu: return format("the project's switch for {} code", upper(backend));
  case Kind::tests: return "the project's switch for its tests";
  case Kind::list: return "the project's variable for the architectures";
  case Kind::processor: return "the project's switch for one GPU";
  }
  return {};
}

std::optional<std::string> value_for(const Adjustment& adjustment, const Requested& requested) {
  if (adjustment.kind == Adjustment::Kind::tests)
    return requested.tests ? std::optional(adjustment.value) : std::nullopt;
  if (adjustment.backend != requested.backend) return std::nullopt;
  if (adjustment.kind == Adjustment::Kind::gpu)
    return requested.gpu ? std::optional(adjustment.value) : std::nullopt;
  if (requested.targets.empty()) return std::nullopt;
  if (adjustment.kind == Adjustment::Kind::list)
    return gpu::spelled_like(requested.targets, adjustment.value);
  return adjustment.architectures == gpu::target_names(requested.targets)
             ? std::optional(adjustment.value)
             : std::nullopt;
}

}  // namespace gpubuild::project
