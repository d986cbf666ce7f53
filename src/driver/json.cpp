#include "gpubuild/base/json.hpp"

#include "gpubuild/base/secrets.hpp"
#include "gpubuild/driver/plan.hpp"

namespace gpubuild::plan {
namespace {

constexpr int k_schema = 1;

Json step_json(const steps::Listing& step, const Path& gpubuild) {
  const steps::Recipe& recipe = step.recipe;
  Json json{{"name", step.name},
            {"kind", step.kind},
            {"argv", recipe.command.argv},
            {"cwd", recipe.command.cwd.generic_string()},
            {"env", Json::object()}};
  for (const auto& [name, value] : recipe.command.env) json["env"][name] = value;
  for (const auto& action : recipe.before)
    json["before"].push_back(redacted_arguments(steps::action_argv(gpubuild, action)));
  for (const auto& action : recipe.after)
    json["after"].push_back(redacted_arguments(steps::action_argv(gpubuild, action)));
  if (!recipe.alternatives.empty()) json["alternatives"] = recipe.alternatives;
  if (!step.reason.empty()) json["reason"] = step.reason;
  if (!step.skip.empty()) json["skip"] = step.skip;
  return json;
}

}  // namespace

Json plan_json(const Plan& plan, const Notices& notices) {
  const report::Overview& overview = plan.overview;
  Json json{{"schema", k_schema},
            {"preset", overview.preset},
            {"backend", overview.backend},
            {"architectures", overview.architectures},
            {"jobs", overview.jobs},
            {"source_dir", overview.source_dir.generic_string()},
            {"build_dir", overview.build_dir.generic_string()},
            {"steps", Json::array()},
            {"warnings", Json::array()}};
  for (const Node& node : plan.nodes) {
    json["steps"].push_back(step_json(plan.listing_of(node), plan.gpubuild));
    if (!node.id.member.empty()) json["steps"].back()["member"] = node.id.member;
  }
  for (const Notice& notice : notices.all()) {
    if (notice.level == Notice::Level::warning) json["warnings"].push_back(redacted(notice.text));
  }
  return json;
}

}  // namespace gpubuild::plan
