#include "gpubuild/plan/plan.hpp"
#include "gpubuild/util/json.hpp"
#include "gpubuild/util/shell_words.hpp"

namespace gpubuild::plan {
namespace {

constexpr int k_schema = 1;
constexpr size_t k_longest_line = 100;

std::string comment(const std::string& text) {
  return format("# {}\n", replace_all(text, "\n", " "));
}

// A subshell, so that pasting it leaves the user's shell where it was.
std::string script_line(const os::Command& command) {
  Words words{"(cd", shell_quote(command.cwd.generic_string()), "&&"};
  if (!command.env.empty()) words.emplace_back("env");
  for (const auto& [name, value] : command.env)
    words.push_back(shell_quote(format("{}={}", name, value)));
  for (const std::string& argument : command.argv) words.push_back(shell_quote(argument));
  std::string text;
  size_t column = 0;
  for (const std::string& word : words) {
    const bool wraps =
        column > 0 && (column + word.size() > k_longest_line || trim(word, "'").starts_with("-D"));
    text += wraps ? " \\\n  " : column > 0 ? " " : "";
    column = (wraps ? 2 : column + 1) + word.size();
    text += word;
  }
  return text + ")\n";
}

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

std::string plan_script(const Plan& plan) {
  std::string text =
      comment(format("preset {}, backend {}{}{}, {}", plan.preset, plan.backend,
                     plan.architectures.empty() ? "" : " for ", join(plan.architectures, ";"),
                     counted(static_cast<size_t>(plan.jobs), "job")));
  for (const Step& step : plan.steps) {
    const std::string remark = step.skip.empty() ? step.reason : "skipped, " + step.skip;
    text += "\n" + comment(remark.empty() ? step.name : format("{}: {}", step.name, remark));
    if (step.kind == k_slurm)
      text += comment("for the compiles that miss the cache: " + shell_join(step.command.argv));
    if (!step.skip.empty() || step.kind == k_slurm) continue;
    for (const Words& argv : step.before) text += shell_join(argv) + "\n";
    text += script_line(step.command);
    for (const Words& argv : step.alternatives)
      text += comment("if that fails: " + shell_join(argv));
    for (const Words& argv : step.after) text += shell_join(argv) + "\n";
  }
  return text;
}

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
