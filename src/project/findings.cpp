#include "gpubuild/project/findings.hpp"

#include "gpubuild/gpu/spelling.hpp"
#include "gpubuild/util/format.hpp"
#include "gpubuild/util/json.hpp"

namespace gpubuild::project {
namespace {

constexpr int k_format = 1;
constexpr std::string_view k_kind_names[] = {"gpu", "tests", "list", "processor"};

}  // namespace

std::string Move::role() const {
  if (respells()) return "the list in the spelling that the project reads";
  switch (kind) {
  case Kind::gpu: return format("the project's switch for {} code", upper(backend));
  case Kind::tests: return "the project's switch for its tests";
  case Kind::list: return "the project's variable for the architectures";
  case Kind::processor: return "the project's switch for one GPU";
  }
  return {};
}

std::optional<std::string> value_for(const Move& move, const Wishes& wishes) {
  if (move.kind == Move::Kind::tests)
    return wishes.tests ? std::optional(move.value) : std::nullopt;
  if (move.backend != wishes.backend) return std::nullopt;
  if (move.kind == Move::Kind::gpu) return wishes.gpu ? std::optional(move.value) : std::nullopt;
  if (wishes.targets.empty()) return std::nullopt;
  if (move.kind == Move::Kind::list) return gpu::spelled_like(wishes.targets, move.value);
  return move.architectures == gpu::target_names(wishes.targets) ? std::optional(move.value)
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
    if (json.contains("jobs")) findings.jobs = json.at("jobs").get<int>();
    for (const Json& move : json.at("moves")) {
      const auto* kind = std::find(std::begin(k_kind_names), std::end(k_kind_names),
                                   move.at("kind").get<std::string>());
      if (kind == std::end(k_kind_names)) return {};
      findings.moves.push_back({static_cast<Move::Kind>(kind - k_kind_names), move.at("backend"),
                                move.at("name"), move.at("value"), move.at("architectures")});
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
  if (findings.jobs) json["jobs"] = *findings.jobs;
  for (const Move& move : findings.moves) {
    json["moves"].push_back({{"kind", k_kind_names[static_cast<size_t>(move.kind)]},
                             {"backend", move.backend},
                             {"name", move.name},
                             {"value", move.value},
                             {"architectures", move.architectures}});
  }
  write_file(file, json_text(json));
}

}  // namespace gpubuild::project
