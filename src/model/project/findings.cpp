#include "gpubuild/model/project/findings.hpp"

#include "gpubuild/base/format.hpp"
#include "gpubuild/base/json.hpp"
#include "gpubuild/model/gpu/spelling.hpp"

namespace gpubuild::project {
namespace {

constexpr int k_format = 1;
const Words k_adjustment_names{"gpu", "tests", "list", "processor"};

}  // namespace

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

Findings read_findings(const Path& file) {
  const Json json = read_json(file);
  if (json.is_null()) return {};
  try {
    if (json.at("format") != k_format) return {};
    Findings findings{.backend = json.at("backend"),
                      .compiles_cxx_as_hip = json.at("compiles_cxx_as_hip"),
                      .buildable = json.at("buildable")};
    if (json.contains("has_own_list")) findings.has_own_list = json.at("has_own_list").get<bool>();
    findings.needs_host_cxx = json.value("needs_host_cxx", false);
    findings.must_be_told_list = json.value("must_be_told_list", false);
    if (json.contains("jobs")) findings.jobs = json.at("jobs").get<int>();
    for (const Json& adjustment : json.at("moves")) {
      const auto kind = parse_name<Adjustment::Kind>(k_adjustment_names,
                                                     adjustment.at("kind").get<std::string>());
      if (!kind) return {};
      findings.adjustments.push_back({*kind, adjustment.at("backend"), adjustment.at("name"),
                                      adjustment.at("value"), adjustment.at("architectures")});
    }
    return findings;
  } catch (const Json::exception&) {
    return {};
  }
}

void write_findings(const Path& file, const Findings& findings) {
  if (findings == Findings() && !path_exists(file)) return;
  Json json{{"format", k_format},
            {"backend", findings.backend},
            {"compiles_cxx_as_hip", findings.compiles_cxx_as_hip},
            {"buildable", findings.buildable},
            {"moves", Json::array()}};
  if (findings.has_own_list) json["has_own_list"] = *findings.has_own_list;
  if (findings.needs_host_cxx) json["needs_host_cxx"] = true;
  if (findings.must_be_told_list) json["must_be_told_list"] = true;
  if (findings.jobs) json["jobs"] = *findings.jobs;
  for (const Adjustment& adjustment : findings.adjustments) {
    json["moves"].push_back({{"kind", name_in(k_adjustment_names, adjustment.kind)},
                             {"backend", adjustment.backend},
                             {"name", adjustment.name},
                             {"value", adjustment.value},
                             {"architectures", adjustment.architectures}});
  }
  write_file(file, json_text(json));
}

}  // namespace gpubuild::project
