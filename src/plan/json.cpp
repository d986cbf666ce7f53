#include "gpubuild/util/json.hpp"

#include "gpubuild/plan/plan.hpp"

namespace gpubuild::plan {
namespace {

constexpr int k_schema = 1;

Json step_json(const Step& step) {
  Json json{{"name", step.name},
            {"kind", step.kind},
            {"argv", step.command.argv},
            {"cwd", step.command.cwd.generic_string()},
            {"env", Json::object()}};
  for (const auto& [name, value] : step.command.env) json["env"][name] = value;
  if (!step.before.empty()) json["before"] = step.before;
  if (!step.after.empty()) json["after"] = step.after;
  if (!step.alternatives.empty()) json["alternatives"] = step.alternatives;
  if (!step.reason.empty()) json["reason"] = step.reason;
  if (!step.skip.empty()) json["skip"] = step.skip;
  return json;
}

}  // namespace

std::string plan_json(const Plan& plan, const Notices& notices) {
  Json json{{"schema", k_schema},
            {"preset", plan.preset},
            {"backend", plan.backend},
            {"architectures", plan.architectures},
            {"jobs", plan.jobs},
            {"source_dir", plan.source_dir.generic_string()},
            {"build_dir", plan.build_dir.generic_string()},
            {"steps", Json::array()},
            {"warnings", Json::array()}};
  for (const Step& step : plan.steps) json["steps"].push_back(step_json(step));
  for (const Notice& notice : notices.all()) {
    if (notice.level == Notice::Level::warning) json["warnings"].push_back(notice.text);
  }
  return json_text(json);
}

}  // namespace gpubuild::plan
