#include "gpubuild/cli/doctor/readiness.hpp"

#include "gpubuild/base/embedded.hpp"
#include "gpubuild/base/os/file.hpp"
#include "gpubuild/base/units.hpp"
#include "gpubuild/builddir/update.hpp"
#include "gpubuild/configure/project/target_check.hpp"
#include "gpubuild/driver/report/cause.hpp"
#include "gpubuild/model/cmake/file_api.hpp"
#include "gpubuild/model/host/os_release.hpp"
#include "gpubuild/model/project/patterns.hpp"

namespace gpubuild::doctor {
namespace {

using host::Backend;
using settings::Configuration;
using settings::Resolver;
using settings::Settings;
using settings::Variable;

constexpr int64_t k_least_disk_space = 64 * k_mebibyte;
constexpr int64_t k_comfortable_disk_space = k_gibibyte;

// The checks that only look at the host, one function for each.
class Checker {
public:
  Checker(Resolver& resolver, const Settings& settings, Thoroughness thoroughness)
      : m_resolver(resolver),
        m_settings(settings),
        m_configuration(settings.configuration),
        m_prober(resolver.host().prober()),
        m_is_full(thoroughness == Thoroughness::full) {}

  std::vector<Check> run() {
    std::vector<Check> checks{
        compiler(), architectures(), {"preset", "its requirements are met", m_settings.problems}};
    if (m_resolver.host().is_saved()) return checks;
    checks.insert(checks.begin(), {cmake(), generator()});
    checks.push_back(cache());
    if (!m_settings.work.package_formats.empty()) checks.push_back(packaging());
    if (m_settings.work.install) checks.push_back(destination());
    checks.push_back(build_directory());
    if (m_is_full) append(checks, {temporary_folder(), file_times(), submodules()});
    return checks;
  }

private:
  Error missing(const std::string& program) const {
    return host_error(format("{} is not installed", program),
                      host::install_advice(m_settings.system, program));
  }

  Check cmake() {
    if (!m_configuration.cmake_folder.empty()) return {"cmake", m_configuration.program("cmake")};
    const Path program = m_prober.find("cmake");
    if (program.empty()) return {"cmake", "", {missing("cmake")}};
    const std::string version = settings::version_of_cmake(m_prober, program);
    Check check{"cmake", format("{} ({})", version, program)};
    const auto require = [&](std::string_view needed, std::string_view by_whom) {
      if (!version.empty() && check.problems.empty() && compare_versions(version, needed) < 0) {
        check.problems.push_back(host_error(
            format("CMake {} is too old: {} needs {}", version, by_whom, needed),
            format("add --cmake_install, or install one yourself: pip install 'cmake>={}'",
                   needed)));
      }
    };
    require(m_resolver.invocation().top_file.minimum_cmake, "the project");
    require(settings::k_oldest_cmake, "gpubuild");
    for (const gpu::Target& target : m_settings.architectures.targets) {
      if (target.vendor != gpu::Vendor::nvidia) continue;
      if (contains(target.features, "a")) require("3.25", target.name());
      // CMake 3.31 and 4.0 each learned the `f` suffix in a patch release.
      if (contains(target.features, "f"))
        require(version.starts_with("4.") ? "4.0.2" : "3.31.8", target.name());
    }
    return check;
  }

  Check generator() const {
    const settings::Generator& generator = m_configuration.generator;
    if (generator.program.empty()) return {"generator", generator.name};
    const Path program = m_prober.find(generator.program);
    if (program.empty()) return {"generator", "", {missing(generator.program)}};
    return {"generator", format("{} ({})", generator.name, program)};
  }

  // A compiler that a preset file names is the project's affair, and is not run to plan a build.
  bool preset_names_compiler() const {
    const Variable* variable =
        find_named(m_configuration.variables, m_settings.toolchain.backend == Backend::cuda
                                                  ? "CMAKE_CUDA_COMPILER"
                                                  : "CMAKE_CXX_COMPILER");
    return variable != nullptr && variable->origin.strength != preset::Strength::command_line;
  }

  bool allows_any_host_compiler() const {
    const bool preset_names_one = !m_configuration.value("CMAKE_CUDA_HOST_COMPILER").empty() &&
                                  m_settings.toolchain.host_compiler.empty();
    return preset_names_one ||
           cuda_flags_name_host_compiler(m_configuration, m_prober.environment()) ||
           has_text(cuda_flags(m_configuration, m_prober.environment()),
                    "-allow-unsupported-compiler");
  }

  bool has_host_compiler() const {
    const Words usual{"c++", "g++", "clang++", "cl"};
    return !lookup(m_prober.environment(), "CXX").empty() ||
           find_where(usual, [&](const std::string& name) { return !m_prober.find(name).empty(); });
  }

  Check compiler() {
    const host::Toolchain& toolchain = m_settings.toolchain;
    Check check{"compiler",
                toolchain.backend == Backend::cpu ? "the host's" : toolchain.describe()};
    if (preset_names_compiler()) return {"compiler", "the one that the preset names"};
    if (toolchain.problem) check.problems.push_back(*toolchain.problem);
    if (m_resolver.host().is_saved()) return check;

    for (const char* variable : {"CC", "CXX", "HIPCXX", "CUDAHOSTCXX"}) {
      const std::string value = lookup(m_prober.environment(), variable);
      if (!value.empty() && m_prober.find(host::program_in(value)).empty()) {
        check.problems.push_back(
            host_error(format("{} is {}, which is not a program", variable, value),
                       format("install it, or correct or unset {}", variable)));
      }
    }
    if (m_is_full && toolchain.backend != Backend::hip && !has_host_compiler())
      check.problems.push_back(missing(m_settings.system.family == "windows" ? "cl" : "g++"));
    if (toolchain.backend == Backend::cuda && !allows_any_host_compiler()) {
      if (const auto problem = host_compiler_problem(m_prober, toolchain))
        check.problems.push_back(*problem);
    }
    return check;
  }

  Check architectures() const {
    const Words names = m_settings.architectures.names();
    Check check{"architectures", names.empty() ? "none, or the project's own" : join(names, " "),
                preset_names_compiler() ? std::vector<Error>() : m_settings.unbuildable};
    if (m_settings.no_architectures) check.problems.push_back(*m_settings.no_architectures);
    return check;
  }

  // Only rpm needs another tool; CPack writes the other formats by itself.
  Check packaging() const {
    const Words& formats = m_settings.work.package_formats;
    Check check{"packaging", join(formats, " ")};
    if (m_prober.find(m_configuration.program("cpack")).empty() &&
        m_configuration.cmake_folder.empty())
      check.problems.push_back(missing("cpack"));
    if (contains(formats, "rpm") && m_prober.find("rpmbuild").empty())
      check.problems.push_back(missing("rpmbuild"));
    return check;
  }

  Check destination() const {
    const Path folder = m_configuration.install_dir();
    Check check{"prefix", folder.empty() ? "the project's own" : folder.generic_string()};
    if (const auto problem =
            folder.empty() ? std::nullopt : settings::unwritable_destination(folder))
      check.problems.push_back(*problem);
    return check;
  }

  Check cache() const {
    const settings::Cache& cache = m_settings.cache;
    Check check{"cache", cache.program.empty() ? "none" : cache.program.generic_string()};
    if (cache.problem) check.problems.push_back(*cache.problem);
    return check;
  }

  Check build_directory() const {
    const Path folder = nearest_existing(m_configuration.build_dir);
    std::error_code error;
    const auto available = static_cast<int64_t>(std::filesystem::space(folder, error).available);
    Check check{"disk", format("{} free in {}", format_size(available), folder)};
    if (!os::is_writable(folder)) {
      check.problems.push_back(host_error(format("{} cannot be written to", folder),
                                          "choose another place with --build_dir"));
    } else if (!error && available < (m_is_full ? k_comfortable_disk_space : k_least_disk_space)) {
      check.problems.push_back(host_error("only " + check.finding,
                                          "make room, or choose another disk with --build_dir"));
    }
    return check;
  }

  // nvcc and clang keep their intermediate files in TMPDIR.
  Check temporary_folder() const {
    const std::string folder = lookup(m_prober.environment(), "TMPDIR");
    Check check{"TMPDIR", folder.empty() ? "the system's" : folder};
    if (!folder.empty() && !(is_folder(folder) && os::is_writable(folder))) {
      check.problems.push_back(
          host_error(format("TMPDIR is {}, which {}", folder,
                            path_exists(folder) ? "cannot be written to" : "does not exist"),
                     "create that folder, or unset TMPDIR"));
    }
    return check;
  }

  // With a CMake file dated in the future, the build tool would run CMake again and again.
  Check file_times() const {
    Check check{"file times", "no CMake file is dated in the future"};
    std::vector<Path> files = m_resolver.project().files;
    append(files, cmake::read_reply(m_configuration.build_dir, "").inputs);
    const auto latest = std::filesystem::file_time_type::clock::now() + std::chrono::seconds(2);
    const Path* future_file = find_where(files, [&](const Path& file) {
      std::error_code error;
      return std::filesystem::last_write_time(file, error) > latest;
    });
    if (future_file != nullptr) {
      check.problems.push_back(host_error(
          format("{} is dated in the future, so the build would run CMake again and again",
                 *future_file),
          format("touch {}, and check this machine's clock", shell_quote(future_file->string()))));
    }
    return check;
  }

  // An empty submodule is only a warning, since this build's options may not use it.
  Check submodules() const {
    Check check{"submodules", "none is empty"};
    if (const auto problem = settings::empty_submodules(m_configuration.source_dir))
      check.warnings.push_back(*problem);
    return check;
  }

  Resolver& m_resolver;
  const Settings& m_settings;
  const Configuration& m_configuration;
  host::Prober& m_prober;
  bool m_is_full;
};

// Whether the project's files set the variable. --cmake-darg gives their values and the typed ones
// the same origin, so the command line's words tell them apart.
bool is_from_project(const Variable& variable, const options::Invocation& invocation) {
  const settings::Origin& origin = variable.origin;
  const bool is_argument =
      origin.source == preset::Source::other && origin.strength == preset::Strength::command_line;
  return origin.from_project ||
         (is_argument && !has_text(join(invocation.words, " "), variable.name));
}

// Whether the variable holds only compiler flags, none of which could run or load other code.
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

// Configures and builds toolchains/trial.txt in a temporary folder.
class Trial {
public:
  Trial(Resolver& resolver, const Settings& settings)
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
    builddir::prepare_for_cmake(m_build_dir, m_source_dir);
    const bool has_gpu = m_settings.toolchain.backend != Backend::cpu;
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
  const Configuration& m_configuration;
  Words m_needs;
  os::PrivateFolder m_scratch;
  Path m_source_dir;
  Path m_build_dir;
  Words m_left_out;
};

}  // namespace

std::vector<Error> quick_problems(Resolver& resolver, const Settings& settings) {
  std::vector<Error> problems;
  for (const Check& check : check_readiness(resolver, settings, Thoroughness::quick))
    append(problems, check.problems);
  return problems;
}

std::vector<Check> check_readiness(Resolver& resolver, const Settings& settings,
                                   Thoroughness thoroughness) {
  return Checker(resolver, settings, thoroughness).run();
}

std::vector<Check> run_trial(Resolver& resolver, const Settings& settings) {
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
