#include "gpubuild/doctor/readiness.hpp"

#include "gpubuild/cmake/file_api.hpp"
#include "gpubuild/host/packages.hpp"
#include "gpubuild/os/file.hpp"
#include "gpubuild/settings/folder_checks.hpp"
#include "gpubuild/util/units.hpp"

namespace gpubuild::doctor {
namespace {

using host::Backend;
using settings::Configuration;
using settings::Resolver;
using settings::Settings;

constexpr int64_t k_least_disk_space = 64 * k_mebibyte;
constexpr int64_t k_comfortable_disk_space = k_gibibyte;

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
      // Both series learned the suffix in a patch release.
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
    const settings::Variable* variable =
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

  // CPack writes the other formats by itself.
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

  // nvcc and clang keep their intermediate files there.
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

  // The build tool would run CMake again and again, since its output is never the newer.
  Check file_times() const {
    Check check{"file times", "no CMake file is dated in the future"};
    std::vector<Path> files = m_resolver.project().files;
    append(files, cmake::read_reply(m_configuration.build_dir, "").inputs);
    const auto latest = std::filesystem::file_time_type::clock::now() + std::chrono::seconds(2);
    const Path* early = find_where(files, [&](const Path& file) {
      std::error_code error;
      return std::filesystem::last_write_time(file, error) > latest;
    });
    if (early != nullptr) {
      check.problems.push_back(host_error(
          format("{} is dated in the future, so CMake would never be done", *early),
          format("touch {}, and check this machine's clock", shell_quote(early->string()))));
    }
    return check;
  }

  // The options may leave an empty one unused.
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

}  // namespace gpubuild::doctor
