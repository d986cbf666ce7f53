#include "gpubuild/settings/resolver.hpp"

#include "choices.hpp"
#include "gpubuild/host/compilers.hpp"
#include "gpubuild/host/host_file.hpp"
#include "gpubuild/os/system.hpp"
#include "gpubuild/util/units.hpp"

namespace gpubuild::settings {

namespace {

project::Findings stored_findings(const Invocation& invocation, Purpose purpose) {
  if (invocation.has("fresh")) return {};
  return project::read_findings(findings_file(Resolver(invocation, purpose, {}).build_dir()));
}

}  // namespace

Resolver::Resolver(const Invocation& invocation, Purpose purpose, project::Findings findings)
    : m_invocation(invocation),
      m_purpose(purpose),
      m_scope(invocation, *this),
      m_settings{.findings = std::move(findings)} {}

Resolver::Resolver(const Invocation& invocation, Purpose purpose)
    : Resolver(invocation, purpose, stored_findings(invocation, purpose)) {}

host::Host& Resolver::host() {
  if (m_host) return *m_host;
  // Only what the user typed may name a program that is run to plan the build.
  const auto typed = [&](const char* key) {
    return m_invocation.given.contains(key) ? m_invocation.given.at(key) : Setting();
  };
  Environment environment = m_invocation.environment;
  const UserArguments arguments =
      read_user_arguments(typed("core.cmake_arg"), typed("core.cmake_darg"));
  for (const Variable& variable : arguments.variables)
    cmake::export_toolchain(variable, environment);
  const bool starts_over = m_invocation.has("fresh") || m_invocation.has("reconfigure");
  m_host.emplace(environment,
                 host::ProbeCaching{.recall = m_purpose != Purpose::diagnose && !starts_over,
                                    .remember = m_purpose == Purpose::build});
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

const cmake::Project& Resolver::project() {
  if (!m_project) m_project = cmake::read_project(source_dir(), cmake::Depth::whole_tree);
  return *m_project;
}

const UserArguments& Resolver::user_arguments() {
  if (!m_user_arguments) {
    m_user_arguments =
        read_user_arguments(m_scope.get("core.cmake_arg"), m_scope.get("core.cmake_darg"));
  }
  return *m_user_arguments;
}

const Architectures& Resolver::architectures() {
  m_scope.get("fact.architectures");
  return m_settings.architectures;
}

Setting Resolver::build_type() {
  const Setting& debug = m_scope.get("core.debug");
  const Setting& with_info = m_scope.get("core.relwithdebinfo");
  const bool both = debug.value.is_true() && with_info.value.is_true();
  if (both && debug.origin.strength == with_info.origin.strength) {
    notices().warn("--debug and --relwithdebinfo are both set; building Debug");
  }
  if (with_info.value.is_true() && (!both || with_info.origin.strength > debug.origin.strength)) {
    return {"RelWithDebInfo", with_info.origin};
  }
  return debug.value.is_true() ? Setting{"Debug", debug.origin} : Setting{"Release"};
}

Setting Resolver::jobs() {
  const bool windows = host().system().family == "windows";
  const host::Limits& limits = host().limits();
  if (const Setting& asked = m_scope.get("core.jobs"); asked.value.is_true()) {
    if (windows && asked.value.number() > host::k_most_jobs_on_windows) {
      notices().warn(format("Python's multiprocessing fails on Windows with more than {} jobs",
                            host::k_most_jobs_on_windows));
    }
    return asked;
  }
  return {int64_t{host::safe_job_count(limits, windows)},
          {Strength::built_in,
           format("{} ({}) and {} ({})", counted(static_cast<size_t>(limits.cores.amount), "core"),
                  limits.cores.origin, format_size(limits.memory.amount), limits.memory.origin)}};
}

void Resolver::report(const Error& problem) {
  const auto is_same = [&](const Error& known) {
    return std::string_view(known.what()) == problem.what();
  };
  if (!find_where(m_settings.problems, is_same)) m_settings.problems.push_back(problem);
}

Setting Resolver::toolchain_fact(const std::string& name) {
  if (name == "cxx") {
    const host::Prober& prober = host().prober();
    const std::string named = host::program_in(gpubuild::lookup(prober.environment(), "CXX"));
    return {
        host::behind_masquerade(prober.find(named.empty() ? "c++" : named), prober.environment())
            .generic_string()};
  }
  const host::Toolchain& toolchain = host().toolchain(backend());
  return {name == "toolchain_root" ? toolchain.root.generic_string() : toolchain.version,
          {Strength::built_in, toolchain.origin}};
}

Setting Resolver::fact(const std::string& name) {
  if (name == "os") return {host().system().family};
  if (name == "os_id") return {host().system().id};
  if (name == "os_version") return {host().system().version_id};
  if (name == "distribution") return {host().system().distribution_family()};
  if (name == "cpu") return {lower(host().system().arch)};
  if (name == "cores") return {host().limits().cores.amount};
  if (name == "jobs") return jobs();
  if (name == "backend") return choose_backend(*this);
  if (name == "build_type") return build_type();
  if (name.starts_with("toolchain_") || name == "cxx") return toolchain_fact(name);
  if (name == "project_name")
    return {source_dir() == m_invocation.source_dir ? m_invocation.top_file.name : project().name};
  if (name == "project_version") {
    const Setting& given = m_scope.get("core.project_version");
    return given.value.is_true() ? given : Setting{m_invocation.top_file.version};
  }
  if (name == "install_dir") {
    m_settings.configuration = choose_configuration(*this);
    const Path folder = m_settings.configuration.install_dir();
    if (!folder.empty()) return {folder.generic_string()};
    const bool windows = host().system().family == "windows";
    return {cmake::staged(m_settings.configuration.destdir,
                          windows ? "C:/Program Files (x86)/" + project_name() : "/usr/local")};
  }
  if (name == "architectures") {
    const Architectures& chosen = m_settings.architectures = choose_architectures(*this);
    return {chosen.word.empty() ? gpu::cmake_names(chosen.targets) : chosen.names(), chosen.origin};
  }
  if (name == "source_dir") {
    return {absolute_from(m_invocation.source_dir, m_scope.text("build.source")).generic_string()};
  }
  // binary_dir. A link in the last place is kept, for the check that it does not lead to the
  // sources.
  const Path folder = absolute_from(source_dir(), m_scope.text("build.directory"));
  return {(real_path(folder.parent_path()) / folder.filename()).generic_string()};
}

preset::Value Resolver::inspect(const std::string& function, const Words& arguments,
                                bool from_project) {
  return inspect_host(*this, function, arguments, m_purpose == Purpose::build || !from_project);
}

Settings Resolver::resolve() {
  m_settings.skip = m_scope.is_true("build.skip") ? m_scope.text("build.skip") : "";
  if (m_settings.skip.empty() && !is_file(source_dir() / "CMakeLists.txt")) {
    throw usage_error(format("there is no CMakeLists.txt in {}", source_dir()),
                      "run gpubuild in the project's top folder, or name that with --src_path");
  }
  if (const Setting& folder = m_scope.get("core.build_dir"); !folder.value.is_true()) {
    throw usage_error("the build directory's name is empty").at(folder.origin.text);
  }
  m_settings.preset = m_invocation.preset.name;
  m_settings.system = host().system();
  m_settings.jobs = static_cast<int>(m_scope.get("fact.jobs").value.number());
  m_settings.jobs_origin = m_scope.get("fact.jobs").origin;
  m_settings.backend_origin = m_scope.get("fact.backend").origin;
  architectures();
  m_settings.toolchain = host().toolchain(backend());
  m_scope.get("fact.install_dir");  // which needs the whole configuration
  m_settings.work = choose_work(*this);
  choose_cmake(*this, m_settings);
  m_settings.cache = choose_cache(*this);
  m_settings.scheduling = choose_scheduling(*this, m_settings);
  m_settings.distribution = choose_distribution(*this, m_settings);
  m_settings.goal = choose_goal(*this, m_settings);
  for (const auto& [key, given] : m_invocation.given) {
    if (!key.starts_with("core.")) m_settings.own_flags.push_back(given.origin.text);
  }
  explain_labels(*this);
  m_settings.notices.add(m_settings.toolchain.notices);
  m_settings.notices.add(m_invocation.notices);
  m_settings.gpubuild = os::own_path();
  return m_settings;
}

}  // namespace gpubuild::settings
