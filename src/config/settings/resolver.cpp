#include "gpubuild/config/settings/resolver.hpp"

#include "architecture_lists.hpp"
#include "gpubuild/base/hash.hpp"
#include "gpubuild/base/os/system.hpp"
#include "gpubuild/config/settings/base_dir.hpp"
#include "gpubuild/model/host/host.hpp"
#include "gpubuild/model/host/toolchain.hpp"
#include "inspection.hpp"

namespace gpubuild::settings {
namespace {

using preset::Fact;

// Empty for a user without a cache folder.
Path history_file(const Environment& environment, const std::string& project,
                  const std::string& backend, const std::string& build_type) {
  const Path cache = os::cache_folder(environment);
  std::string name = lower(format("{}-{}-{}.tsv", project, backend, build_type));
  std::replace_if(
      name.begin(), name.end(),
      [](char c) { return !is_name_character(c) && c != '-' && c != '.'; }, '_');
  return cache.empty() ? Path() : cache / "history" / name;
}

Path host_compiler(const host::Prober& prober) {
  const std::string named = host::program_in(lookup(prober.environment(), "CXX"));
  return host::behind_masquerade(prober.find(named.empty() ? "c++" : named), prober.environment());
}

}  // namespace

Resolver::Resolver(const Invocation& invocation, Purpose purpose, project::Findings findings)
    : m_invocation(invocation),
      m_purpose(purpose),
      m_scope(invocation.preset, invocation.given, invocation.environment, invocation.home, *this),
      m_project([this] { return cmake::read_project(source_dir(), cmake::Depth::whole_tree); },
                std::move(findings)) {}

host::Host& Resolver::host() {
  if (m_host) return *m_host;
  // Only what the user typed may name a program that is run to plan the build.
  const auto typed = [&](preset::CoreOption option) {
    const Setting* setting = m_invocation.typed(option);
    return setting != nullptr ? *setting : Setting();
  };
  Environment environment = m_invocation.environment;
  std::string rocm_path = m_invocation.rocm_path;
  const UserArguments arguments = read_user_arguments(typed("cmake_arg"), typed("cmake_darg"));
  for (const Variable& variable : arguments.variables)
    cmake::export_toolchain(variable, environment, rocm_path);
  const bool starts_over = m_invocation.has("fresh") || m_invocation.has("reconfigure");
  m_host.emplace(environment,
                 host::ProbeCaching{.recall = m_purpose != Purpose::diagnose && !starts_over,
                                    .remember = m_purpose == Purpose::build},
                 rocm_path);
  if (const std::string file = m_scope.text("core.host_file"); !file.empty()) {
    const host::SavedHost saved = host::read_host_file(file);
    if (m_purpose == Purpose::build && saved.system.family != os::family()) {
      throw usage_error(format("a build for a {} host cannot run here", saved.system.family),
                        "add --dry-run");
    }
    m_host->assume_hardware(saved);
    if (m_purpose != Purpose::build) m_host->assume_toolchains(saved);
  }
  return *m_host;
}

const BackendChoice& Resolver::backend_choice() {
  if (!m_backend) {
    m_backend = m_scope.deriving(Fact::backend, [&] {
      return choose_backend(m_scope, host(), m_project, m_diagnostics.notices);
    });
  }
  return *m_backend;
}

const ArchitectureChoice& Resolver::architecture_choice() {
  if (!m_architectures) {
    m_architectures = m_scope.deriving(Fact::architectures, [&] {
      return choose_architectures(m_scope, host(), m_project, backend_choice(),
                                  m_diagnostics.notices);
    });
  }
  return *m_architectures;
}

Build Resolver::build() {
  return {source_dir(),     build_dir(),     text_of(Fact::build_type),
          backend_choice(), architectures(), m_invocation.membership};
}

// Any variable may name the prefix, so install_dir derives from the whole configuration.
const Configuration& Resolver::configuration() {
  if (!m_configuration) {
    m_configuration = m_scope.deriving(Fact::install_dir, [&] {
      return choose_configuration(m_scope, host(), m_project, build(), m_diagnostics);
    });
  }
  return *m_configuration;
}

std::string Resolver::install_dir() {
  const Path folder = configuration().install_dir();
  if (!folder.empty()) return folder.generic_string();
  const bool windows = host().system().family == "windows";
  return cmake::staged(configuration().destdir,
                       windows ? "C:/Program Files (x86)/" + project_name() : "/usr/local");
}

Setting Resolver::fact(Fact fact) {
  switch (fact) {
  case Fact::os: return {host().system().family};
  case Fact::os_id: return {host().system().id};
  case Fact::os_version: return {host().system().version_id};
  case Fact::distribution: return {host().system().distribution_family()};
  case Fact::cpu: return {lower(host().system().arch)};
  case Fact::cores: return {host().limits().cores.amount};
  case Fact::jobs: {
    if (m_pinned_jobs) return {int64_t{*m_pinned_jobs}, {{}, "an earlier run"}};
    const host::Limits& limits = host().limits();
    return choose_jobs(m_scope.get("core.jobs"), host().system(), limits, m_diagnostics.notices);
  }
  case Fact::backend: return {backend_name(backend()), backend_choice().origin};
  case Fact::architectures: {
    const Architectures& chosen = architectures();
    return {chosen.word.empty() ? gpu::cmake_names(chosen.targets) : chosen.names(), chosen.origin};
  }
  case Fact::toolchain_root:
  case Fact::toolchain_version: {
    const host::Toolchain& toolchain = host().toolchain(backend());
    return {fact == Fact::toolchain_root ? toolchain.root.generic_string() : toolchain.version,
            {Strength::built_in, toolchain.origin}};
  }
  case Fact::cxx: return {host_compiler(host().prober()).generic_string()};
  case Fact::install_dir: return {install_dir()};
  case Fact::build_type: {
    const Setting& debug = m_scope.get("core.debug");
    return choose_build_type(debug, m_scope.get("core.relwithdebinfo"), m_diagnostics.notices);
  }
  case Fact::source_dir:
    return {absolute_from(m_invocation.source_dir, m_scope.text("build.source")).generic_string()};
  case Fact::binary_dir: {
    // The last component is not resolved, so that a link there to the sources can be refused.
    const Path folder = absolute_from(source_dir(), m_scope.text("build.directory"));
    return {(real_path(folder.parent_path()) / folder.filename()).generic_string()};
  }
  case Fact::project_name:
    return {source_dir() == m_invocation.source_dir ? m_invocation.top_file.name : project().name};
  case Fact::launcher:
    // A link, so that the value stays when gpubuild moves.
    if (host().system().family == "windows") return {""};
    return {shell_quote((build_dir() / os::k_state_folder / k_launcher_link).generic_string()) +
            " launch"};
  case Fact::project_version: {
    const Setting& given = m_scope.get("core.project_version");
    return given.value.is_true() ? given : Setting{m_invocation.top_file.version};
  }
  }
  throw std::logic_error("a fact has no value");
}

preset::Value Resolver::inspect(const std::string& function, const Words& arguments,
                                bool from_project) {
  const bool may_run = m_purpose == Purpose::build || !from_project;
  return inspect_host(host(), m_invocation.source_dir, function, arguments, may_run, m_diagnostics);
}

void Resolver::explain_labels() {
  for (const std::string& label : m_scope.list("core.ci_labels")) {
    Words effects = m_scope.effects_of_label(label);
    if (const std::string set = test_set_named_by(m_scope, {label}); !set.empty())
      append_new(effects, "test_set=" + set);
    m_diagnostics.notices.note(effects.empty()
                                   ? format("the label '{}' does nothing in this build", label)
                                   : format("the label '{}' sets {}", label, join(effects, ", ")));
  }
}

// The job count is on a generator's command line, so another -j would run hours of it again. The
// count changes no result, so the variables that hold it keep the earlier one.
void Resolver::keep_jobs(Settings& settings) {
  const std::optional<int> earlier = findings().jobs;
  if (!earlier || *earlier == settings.jobs || settings.work.reconfigure || settings.work.fresh)
    return;
  Resolver pinned(m_invocation, m_purpose, findings());
  pinned.m_pinned_jobs = earlier;
  Words kept;
  for (Variable& variable : settings.configuration.variables) {
    const Variable* before = find_named(pinned.configuration().variables, variable.name);
    if (before == nullptr || before->value == variable.value) continue;
    variable = *before;
    kept.push_back(format("{}={}", variable.name, variable.value));
  }
  if (kept.empty()) return;
  settings.kept_jobs = earlier;
  m_diagnostics.notices.note(format("keeping {}, so that no finished command runs again; "
                                    "--reconfigure passes the new job count",
                                    join(kept, " ")));
}

Settings Resolver::resolve() {
  Settings settings{.preset = m_invocation.preset.name,
                    .membership = m_invocation.membership,
                    .findings = findings()};
  settings.skip = m_scope.is_true("build.skip") ? m_scope.text("build.skip") : "";
  if (settings.skip.empty() && !is_file(source_dir() / "CMakeLists.txt")) {
    throw usage_error(format("there is no CMakeLists.txt in {}", source_dir()),
                      "run gpubuild in the project's top folder, or name that with --src_path");
  }
  if (const Setting& folder = m_scope.get("core.build_dir"); !folder.value.is_true()) {
    throw usage_error("the build directory's name is empty",
                      "name a folder; in a script, check the variable that holds it")
        .at(folder.origin.text);
  }
  settings.system = host().system();
  settings.jobs = static_cast<int>(m_scope.get(Fact::jobs).value.number());
  settings.jobs_origin = m_scope.get(Fact::jobs).origin;
  settings.backend_origin = backend_choice().origin;
  const ArchitectureChoice& chosen = architecture_choice();
  settings.architectures = chosen.architectures;
  settings.unbuildable = chosen.unbuildable;
  settings.no_architectures = chosen.no_architectures;
  settings.toolchain = host().toolchain(backend());
  settings.configuration = configuration();

  settings.work =
      choose_work(m_scope, host(), source_dir(), m_invocation.membership.is_needed, m_diagnostics);
  if (settings.work.test) {
    settings.work.testing = choose_testing(m_scope, host(), build(), m_invocation.source_dir);
    if (const auto& problem = settings.work.testing.problem) m_diagnostics.report(*problem);
  }
  keep_jobs(settings);
  const CmakeChoice cmake = choose_cmake(m_scope, host(), m_project, m_purpose == Purpose::build);
  settings.configuration.cmake_folder = cmake.folder;
  if (!cmake.fetch.empty()) {
    if (!settings.work.dependencies) settings.work.dependencies.emplace();
    settings.work.dependencies->commands.push_back(cmake.fetch);
  }

  settings.cache = choose_cache(m_scope, host(), backend(), m_diagnostics.notices);
  settings.cache.has_portable_paths =
      settings.cache.has_portable_paths || base_dir_covers_checkout(settings, host());
  settings.scheduling = choose_scheduling(m_scope, host().limits(), settings.jobs, settings.cache,
                                          m_diagnostics.notices);
  settings.scheduling.history_file = history_file(
      m_invocation.environment, project_name().empty() ? settings.preset : project_name(),
      backend_name(backend()), settings.configuration.build_type);
  if (settings.work.builds_targets()) {
    settings.distribution = choose_distribution(m_scope, host(), settings.cache,
                                                settings.configuration.generator, m_diagnostics);
  }
  if (!settings.work.files.empty() &&
      settings.configuration.generator.kind == Generator::Kind::other) {
    throw usage_error(format("--file does not work with {}", settings.configuration.generator.name),
                      "use Ninja or Make");
  }

  settings.request =
      choose_request(m_scope, m_project, build(), settings.toolchain, settings.configuration);
  settings.request.project = project_name();
  settings.request.host_problem =
      chosen.host_problem ? chosen.host_problem : backend_choice().host_problem;
  for (const auto& [key, given] : m_invocation.given) {
    if (!key.starts_with("core.") && !given.origin.text.empty())
      settings.own_flags.push_back(given.origin.text);
  }

  explain_labels();
  settings.problems = m_diagnostics.problems;
  settings.notices = m_diagnostics.notices;
  settings.notices.add(settings.toolchain.notices);
  settings.notices.add(m_invocation.notices);
  settings.gpubuild = os::lasting_path();
  return settings;
}

Path Resolver::exec_folder() {
  const Path cache = os::cache_folder(m_invocation.environment);
  return cache.empty() ? Path() : cache / "exec" / digest(m_invocation.source_dir.string());
}

Settings Resolver::resolve_for_exec() {
  const Path& folder = m_invocation.source_dir;
  Settings settings{.preset = m_invocation.preset.name,
                    .jobs = static_cast<int>(m_scope.get(Fact::jobs).value.number()),
                    .configuration = {.source_dir = folder, .build_dir = exec_folder()},
                    .work = {.checks_targets = m_scope.is_true("core.target_check")}};
  settings.request.project = folder.filename().string();
  // Without a list, the command builds for what it likes.
  if (m_scope.get("core.architecture").origin.strength > Strength::built_in ||
      m_scope.is_true("core.ci_gfx")) {
    // No CMake files show the command's GPU code, and no configure will correct the guess.
    const auto named = backend_of(parse_requested(m_scope.get("core.ci_gfx")));
    if (named && backend_choice().is_guess && !backend_choice().host_problem)
      m_backend = BackendChoice{.backend = *named};
    const ArchitectureChoice& chosen = architecture_choice();
    settings.architectures = chosen.architectures;
    settings.toolchain = host().toolchain(backend());
    for (const auto& problem :
         {backend_choice().host_problem, settings.toolchain.problem, chosen.no_architectures}) {
      if (problem) throw Error(*problem);
    }
    if (!chosen.unbuildable.empty()) throw Error(chosen.unbuildable[0]);
    if (const auto& option = m_scope.get("core.architecture");
        settings.architectures.targets.empty() && option.value.is_true()) {
      const std::string text =
          format("exec cannot make a list of GPUs from '{}'", option.value.text());
      if (option.origin.strength == Strength::command_line)
        throw usage_error(text, "name the GPUs with -a").at(option.origin.text);
      m_diagnostics.notices.warn(text + ", so the command is not told of it");
    }
  }
  settings.cache = choose_cache(m_scope, host(), settings.toolchain.backend, m_diagnostics.notices);
  if (settings.cache.problem) throw Error(*settings.cache.problem);
  settings.cache.has_portable_paths =
      settings.cache.has_portable_paths || base_dir_covers_checkout(settings, host());
  settings.scheduling = choose_scheduling(m_scope, host().limits(), settings.jobs, settings.cache,
                                          m_diagnostics.notices);
  settings.scheduling.history_file =
      history_file(m_invocation.environment, settings.request.project,
                   backend_name(settings.toolchain.backend), "exec");
  settings.notices = m_diagnostics.notices;
  return settings;
}

}  // namespace gpubuild::settings
