#include "gpubuild/base/json.hpp"
#include "gpubuild/builddir/directory.hpp"
#include "gpubuild/cli/commands.hpp"
#include "gpubuild/cli/doctor/readiness.hpp"
#include "gpubuild/cli/report/messages.hpp"
#include "members.hpp"

namespace gpubuild::cli {
namespace {

using doctor::Check;
using report::Colour;

std::string as_text(const std::vector<Check>& checks, size_t problems) {
  const auto mark = [](Colour colour, std::string_view text) {
    return report::paint(os::Channel::output, colour, text);
  };
  const std::string indent(22, ' ');
  std::string text;
  for (const Check& check : checks) {
    if (check.problems.empty() && check.warnings.empty())
      text += format("{}    {:<15} {}\n", mark(Colour::green, "ok"), check.subject, check.finding);
    const auto add = [&](const std::string& label, const std::vector<Error>& errors) {
      for (const Error& error : errors) {
        text += format("{}  {:<15} {}\n{}fix: {}\n", label, check.subject,
                       replace_all(error.what(), "\n  ", "\n" + indent), indent, error.hint());
      }
    };
    add(mark(Colour::red, "FAIL"), check.problems);
    add(mark(Colour::yellow, "warn"), check.warnings);
  }
  return text + (problems == 0
                     ? "\nReady to build.\n"
                     : format("\n{} would stop this build.\n", counted(problems, "problem")));
}

Json as_json(const std::vector<Error>& errors) {
  Json list = Json::array();
  for (const Error& error : errors)
    list.push_back({{"message", error.what()}, {"fix", error.hint()}});
  return list;
}

Json as_json(const std::vector<Check>& checks, size_t problems) {
  Json json{{"schema", 1}, {"ready", problems == 0}, {"checks", Json::array()}};
  for (const Check& check : checks) {
    const Json entry{{"subject", check.subject},
                     {"finding", check.finding},
                     {"problems", as_json(check.problems)},
                     {"warnings", as_json(check.warnings)}};
    json["checks"].push_back(entry);
  }
  return json;
}

Output doctor_project(const options::Invocation& invocation) {
  settings::Resolver resolver = resolver_for(invocation, settings::Purpose::diagnose);
  const settings::Settings settings = resolver.resolve();
  std::vector<Check> checks = check_readiness(resolver, settings, doctor::Thoroughness::full);
  const bool lacks_tools = find_where(checks, [](const Check& check) {
    return !check.problems.empty() &&
           contains(Words{"cmake", "generator", "compiler", "architectures", "TMPDIR"},
                    check.subject);
  });
  if (!lacks_tools && !resolver.host().is_saved() && settings.skip.empty())
    append(checks, doctor::run_trial(resolver, settings));
  Check& directory =
      checks.emplace_back(Check{"build directory", resolver.build_dir().generic_string()});
  try {
    builddir::check_ownership(resolver.build_dir(), resolver.source_dir(), resolver.project_name());
  } catch (const Error& error) {
    directory.problems.push_back(error);
  }

  size_t problems = 0;
  for (const Check& check : checks) problems += check.problems.size();
  report::print_notices(settings.notices);
  return {as_text(checks, problems), as_json(checks, problems), problems == 0 ? 0 : k_exit_host};
}

}  // namespace

int doctor(const options::Invocation& invocation) {
  return answer_for_each({invocation, settings::Purpose::diagnose}, doctor_project);
}

}  // namespace gpubuild::cli
