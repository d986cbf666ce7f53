// A plan as a dry run prints it: commands to paste, or JSON.
#include "gpubuild/base/secrets.hpp"
#include "gpubuild/driver/plan.hpp"

namespace gpubuild::driver {
namespace {

constexpr int k_schema = 1;

// With each action as the command that performs it, and without secrets.
Step as_shown(Step step, const Path& gpubuild) {
  step.command.argv = redacted_arguments(step.command.argv);
  for (auto& [name, value] : step.command.env) value = redacted_value(name, value);
  for (Words& argv : step.alternatives) argv = redacted_arguments(argv);
  for (auto* actions : {&step.before, &step.after}) {
    for (Action& action : *actions)
      action = redacted_arguments(with({gpubuild.generic_string(), "action"}, action));
  }
  return step;
}

Json step_json(const Step& step) {
  using Kind = Step::Kind;
  const bool is_action = contains(std::array{Kind::action, Kind::reset, Kind::stage}, step.kind);
  Json json{{"name", step.name},
            {"kind", is_action                       ? step.action()[0]
                     : step.kind == Kind::distribute ? "slurm"
                                                     : "command"},
            {"argv", step.command.argv},
            {"cwd", step.command.cwd.generic_string()},
            {"env", Json::object()}};
  for (const auto& [name, value] : step.command.env) json["env"][name] = value;
  if (!step.before.empty()) json["before"] = step.before;
  if (!step.after.empty()) json["after"] = step.after;
  if (!step.alternatives.empty()) json["alternatives"] = step.alternatives;
  if (!step.reason.empty()) json["reason"] = step.reason;
  if (!step.skip.empty()) json["skip"] = step.skip;
  if (!step.member.empty()) json["member"] = step.member;
  return json;
}

// A subshell, so that pasting it leaves the user's shell where it was.
std::string posix_block(const os::Command& command) {
  constexpr size_t k_longest_line = 100;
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

// cmd.exe would take a slash in the program's name for the start of an option.
std::string cmd_line(Words argv) {
  if (!argv.empty()) argv[0] = replace_all(argv[0], "/", "\\");
  return cmd_join(argv);
}

std::string cmd_block(const os::Command& command) {
  std::string text = "setlocal\n";
  for (const auto& [name, value] : command.env) text += format("set \"{}={}\"\n", name, value);
  return text + format("pushd \"{}\"\n{}\npopd\nendlocal\n",
                       replace_all(command.cwd.generic_string(), "/", "\\"),
                       cmd_line(command.argv));
}

struct Shell {
  std::string_view comment_mark;
  std::string (*line)(const Words&);
  std::string (*block)(const os::Command&);
};

constexpr Shell k_posix{"#", shell_join, posix_block};
constexpr Shell k_cmd{"rem", [](const Words& argv) { return cmd_line(argv); }, cmd_block};

}  // namespace

std::string plan_script(const Plan& plan, bool for_windows) {
  const Shell& shell = for_windows ? k_cmd : k_posix;
  const auto comment = [&](const std::string& text) {
    return format("{} {}\n", shell.comment_mark, replace_all(text, "\n", " "));
  };
  const report::Overview& overview = plan.overview;
  std::string text = comment(format("preset {}, backend {}{}{}, {}", overview.preset,
                                    overview.backend, overview.architectures.empty() ? "" : " for ",
                                    join(overview.architectures, ";"),
                                    counted(static_cast<size_t>(overview.jobs), "job")));
  for (const Step& planned : plan.steps) {
    const Step step = as_shown(planned, plan.gpubuild);
    const std::string label = report::StepId{step.member, step.name}.label();
    const std::string remark = step.skip.empty() ? step.reason : "skipped, " + step.skip;
    text += "\n" + comment(remark.empty() ? label : format("{}: {}", label, remark));
    // Only gpubuild itself can run that step, and the build is complete without it.
    if (step.kind == Step::Kind::distribute)
      text += comment("for the compiles that miss the cache: " + shell.line(step.command.argv));
    if (!step.skip.empty() || step.kind == Step::Kind::distribute) continue;
    for (const Words& argv : step.before) text += shell.line(argv) + "\n";
    text += shell.block(step.command);
    for (const Words& argv : step.alternatives)
      text += comment("if that fails: " + shell.line(argv));
    for (const Words& argv : step.after) text += shell.line(argv) + "\n";
  }
  return text;
}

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
  for (const Step& step : plan.steps)
    json["steps"].push_back(step_json(as_shown(step, plan.gpubuild)));
  for (const Notice& notice : notices.all()) {
    if (notice.level == Notice::Level::warning) json["warnings"].push_back(redacted(notice.text));
  }
  return json;
}

}  // namespace gpubuild::driver
