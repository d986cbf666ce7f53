#include "gpubuild/doctor/trial.hpp"

#include "gpubuild/os/file.hpp"
#include "gpubuild/project/target_check.hpp"
#include "gpubuild/report/cause.hpp"
#include "gpubuild/tree/prepare.hpp"
#include "gpubuild/util/embedded.hpp"

namespace gpubuild::doctor {
namespace {

using settings::Settings;
using settings::Variable;

// --cmake-darg gathers the files' values with the typed ones, under one origin.
bool is_from_project(const Variable& variable, const options::Invocation& invocation) {
  const settings::Origin& origin = variable.origin;
  const bool is_argument =
      origin.source == preset::Source::other && origin.strength == preset::Strength::command_line;
  return origin.from_project ||
         (is_argument && !has_text(join(invocation.words, " "), variable.name));
}

// Unless one of them could make the compiler run or load something.
bool is_plain_flags(const Variable& variable) {
  if (!variable.name.starts_with("CMAKE_") ||
      !(has_text(variable.name, "_FLAGS") || variable.name.ends_with("_STANDARD"))) {
    return false;
  }
  static const Words k_markers =
      split("@ ` $ ; | & < > -B -ccbin bindir -wrapper plugin -load -specs "
            "-use-ld ld-path -optf options-file --config prefix -run");
  return !find_where(k_markers,
                     [&](const auto& marker) { return has_text(variable.value, marker); });
}

class Trial {
public:
  Trial(settings::Resolver& resolver, const Settings& settings)
      : m_invocation(resolver.invocation()),
        m_settings(settings),
        m_configuration(settings.configuration),
        m_needs(resolver.scope().list("build.needs")),
        m_source_dir(m_scratch.path() / "trial"),
        m_build_dir(m_scratch.path() / "build") {
    std::erase_if(m_needs, [&](const std::string& name) {
      return contains(settings.membership.supplied, lower(name));
    });
  }

  std::vector<Check> run() {
    write_file(m_source_dir / "CMakeLists.txt", embedded_file("toolchains/trial.txt"));
    tree::prepare(m_build_dir, m_source_dir, tree::Reset::cache);
    const bool has_gpu = m_settings.toolchain.backend != host::Backend::cpu;
    Check build{"trial build",
                has_gpu ? "a kernel compiles and links" : "a program compiles and links"};
    os::Captured result = execute(configure_command());
    if (result.exit.ok()) result = execute({m_configuration.program("cmake"), "--build", "."});
    if (!result.exit.ok()) build.problems.push_back(problem_in(result.output));
    const auto listing = read_file(m_build_dir / "packages.txt");
    if (!listing) return {build};
    return {build, packages(*listing)};
  }

private:
  os::Captured execute(const Words& argv) const {
    os::Command command{argv, m_build_dir};
    for (const Variable& variable : m_configuration.environment) {
      if (!is_from_project(variable, m_invocation)) command.env[variable.name] = variable.value;
    }
    return os::capture(command, {});
  }

  Words configure_command() {
    Words argv{m_configuration.program("cmake"), "-S", m_source_dir.generic_string(), "-B", "."};
    append(argv, m_configuration.generator.choices[0]);
    for (Variable variable : m_configuration.variables) {
      if (variable.name == "CMAKE_TOOLCHAIN_FILE" && !variable.origin.from_project &&
          variable.origin.strength != preset::Strength::command_line) {
        variable.value =
            m_configuration.our_file(backend_name(m_settings.toolchain.backend)).generic_string();
      } else if (is_from_project(variable, m_invocation) && !is_plain_flags(variable) &&
                 !contains(project::standard_variables(gpu::Vendor::amd), variable.name) &&
                 !contains(project::standard_variables(gpu::Vendor::nvidia), variable.name)) {
        m_left_out.push_back(variable.name);
        continue;
      }
      variable.value = replace_all(variable.value, m_configuration.build_dir.generic_string(),
                                   m_build_dir.generic_string());
      argv.push_back(variable.argument());
    }
    argv.push_back("-DGPUBUILD_NEEDS=" + join(m_needs, ";"));
    return argv;
  }

  static Error problem_in(const std::string& output) {
    const report::Cause cause = report::find_cause(output);
    return host_error(format("a small file does not build\n  {}", join(cause.lines, "\n  ")),
                      cause.fix.empty() ? "correct the compiler or the flags that this names; "
                                          "`gpubuild explain` shows where each comes from"
                                        : cause.fix);
  }

  Check packages(std::string_view listing) const {
    const bool search_is_whole = !find_where(m_left_out, [](const std::string& name) {
      return name == "CMAKE_PREFIX_PATH" || name.ends_with("_DIR") || name.ends_with("_ROOT");
    });
    Check check{"libraries"};
    Words found;
    for (const std::string_view line : lines(listing)) {
      const auto [name, place] = split_once(line, "=");
      if (!place.empty()) {
        found.push_back(format("{} ({})", name, place));
        continue;
      }
      (search_is_whole ? check.problems : check.warnings)
          .push_back(host_error(
              format("CMake does not find the package {}, which {} needs", name, m_settings.preset),
              format("install {}'s development files, or add the prefix that has them to the "
                     "environment's CMAKE_PREFIX_PATH",
                     name)));
    }
    check.finding = join(found, ", ");
    return check;
  }

  const options::Invocation& m_invocation;
  const Settings& m_settings;
  const settings::Configuration& m_configuration;
  Words m_needs;
  os::PrivateFolder m_scratch;
  Path m_source_dir;
  Path m_build_dir;
  Words m_left_out;
};

}  // namespace

std::vector<Check> run_trial(settings::Resolver& resolver, const Settings& settings) {
  for (const Variable& variable : settings.configuration.variables) {
    const bool chooses_tools =
        variable.name.ends_with("_COMPILER") || variable.name == "CMAKE_TOOLCHAIN_FILE";
    if (chooses_tools && is_from_project(variable, resolver.invocation()))
      return {
          {"trial build", format("not tried, since the project's preset sets {}", variable.name)}};
  }
  return Trial(resolver, settings).run();
}

}  // namespace gpubuild::doctor
