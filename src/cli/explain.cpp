#include "gpubuild/base/json.hpp"
#include "gpubuild/base/os/system.hpp"
#include "gpubuild/base/secrets.hpp"
#include "gpubuild/builddir/update.hpp"
#include "gpubuild/cli/commands.hpp"
#include "gpubuild/cli/report/messages.hpp"
#include "members.hpp"

namespace gpubuild::cli {
namespace {

using settings::Variables;

Variables decisions(const settings::Settings& settings) {
  const host::Toolchain& toolchain = settings.toolchain;
  Variables list{{{"backend", "", backend_name(toolchain.backend)}, settings.backend_origin},
                 {{"jobs", "", std::to_string(settings.jobs)}, settings.jobs_origin}};
  if (toolchain.backend == host::Backend::cpu) return list;
  list.push_back({{"architectures", "", join(settings.architectures.names(), ";")},
                  settings.architectures.origin});
  list.push_back({{"toolchain", "", toolchain.compiler.generic_string()}, {{}, toolchain.origin}});
  return list;
}

std::string section(std::string_view heading, const Variables& variables) {
  constexpr size_t k_column = 56;
  std::string text = variables.empty() ? "" : format("{}:\n", heading);
  for (const settings::Variable& variable : variables) {
    const std::string entry =
        format("  {}={}", variable.name, redacted_value(variable.name, variable.value));
    const std::string gap = entry.size() + 2 <= k_column ? std::string(k_column - entry.size(), ' ')
                                                         : "\n" + std::string(k_column, ' ');
    text += entry + gap +
            report::paint(os::Channel::output, report::Colour::dim, variable.origin.text) + "\n";
  }
  return text.empty() ? text : text + "\n";
}

Json as_json(const Variables& variables) {
  Json list = Json::array();
  for (const settings::Variable& variable : variables)
    list.push_back({{"name", variable.name},
                    {"value", redacted_value(variable.name, variable.value)},
                    {"origin", variable.origin.text}});
  return list;
}

Output explain_project(const options::Invocation& invocation) {
  settings::Resolver resolver = resolver_for(invocation, settings::Purpose::plan);
  const settings::Settings settings = planned_settings(resolver);
  const settings::Configuration& configuration = settings.configuration;
  const builddir::Actions actions = builddir::assess(settings, os::environment()).actions;
  const bool would_run = actions.reset != builddir::Reset::none;
  return {format("Preset {}: {}\n\n", settings.preset, join(invocation.preset.files, ", ")) +
              section("Decisions", decisions(settings)) +
              section("CMake variables", configuration.variables) +
              section("Environment", configuration.environment) +
              (would_run ? format("CMake would run: {}\n", actions.reason)
                         : "CMake would not run: nothing has changed\n"),
          {{"schema", 1},
           {"preset", settings.preset},
           {"files", invocation.preset.files},
           {"decisions", as_json(decisions(settings))},
           {"variables", as_json(configuration.variables)},
           {"environment", as_json(configuration.environment)},
           {"configure", {{"would_run", would_run}, {"reason", actions.reason}}}}};
}

}  // namespace

int explain(const options::Invocation& invocation) {
  return answer_for_each({invocation, settings::Purpose::plan}, explain_project);
}

}  // namespace gpubuild::cli
