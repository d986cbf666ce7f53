#include "gpubuild/base/secrets.hpp"
#include "gpubuild/base/shell_words.hpp"
#include "gpubuild/driver/plan.hpp"

namespace gpubuild::plan {
namespace {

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
  const auto lines_for = [&](const std::vector<steps::Action>& actions) {
    std::string text;
    for (const auto& action : actions)
      text += shell.line(redacted_arguments(steps::action_argv(plan.gpubuild, action))) + "\n";
    return text;
  };
  const report::Overview& overview = plan.overview;
  std::string text = comment(format("preset {}, backend {}{}{}, {}", overview.preset,
                                    overview.backend, overview.architectures.empty() ? "" : " for ",
                                    join(overview.architectures, ";"),
                                    counted(static_cast<size_t>(overview.jobs), "job")));
  for (const Node& node : plan.nodes) {
    const steps::Listing step = plan.listing_of(node);
    const steps::Recipe& recipe = step.recipe;
    const std::string remark = step.skip.empty() ? step.reason : "skipped, " + step.skip;
    text += "\n" +
            comment(remark.empty() ? node.id.label() : format("{}: {}", node.id.label(), remark));
    if (step.kind == steps::k_slurm)
      text += comment("for the compiles that miss the cache: " + shell.line(recipe.command.argv));
    if (!step.skip.empty() || step.kind == steps::k_slurm) continue;
    text += lines_for(recipe.before) + shell.block(recipe.command);
    for (const Words& argv : recipe.alternatives)
      text += comment("if that fails: " + shell.line(argv));
    text += lines_for(recipe.after);
  }
  return text;
}

}  // namespace gpubuild::plan
