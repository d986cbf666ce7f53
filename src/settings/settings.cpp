#include "gpubuild/settings/settings.hpp"

#include "gpubuild/settings/choosers.hpp"
#include "gpubuild/util/units.hpp"

namespace gpubuild::settings {

std::string version_of_cmake(host::Prober& prober, const Path& program) {
  return program.empty() ? "" : find_version(prober.ask({{program.string(), "--version"}}).output);
}

Environment Configuration::environment_changes() const {
  Environment changes;
  for (const Variable& variable : environment) changes[variable.name] = variable.value;
  return changes;
}

Path Configuration::install_dir() const {
  const std::string prefix = value("CMAKE_INSTALL_PREFIX");
  return prefix.empty() ? prefix
                        : cmake::staged(destdir, absolute_from(build_dir, prefix).generic_string());
}

std::string Configuration::value(std::string_view name) const {
  const Variable* variable = find_named(variables, name);
  return variable != nullptr ? variable->value : "";
}

std::string cuda_flags(const Configuration& configuration, const Environment& environment) {
  const Environment changes = configuration.environment_changes();
  std::string flags = configuration.value("CMAKE_CUDA_FLAGS");
  for (const char* name : {"CUDAFLAGS", "NVCC_APPEND_FLAGS", "NVCC_PREPEND_FLAGS"})
    flags += " " + lookup(changes.contains(name) ? changes : environment, name);
  return flags;
}

bool cuda_flags_name_host_compiler(const Configuration& configuration,
                                   const Environment& environment) {
  const std::string flags = cuda_flags(configuration, environment);
  return has_text(flags, "-ccbin") || has_text(flags, "--compiler-bindir");
}

void Diagnostics::report(const Error& problem) {
  const auto is_same = [&](const Error& known) {
    return std::string_view(known.what()) == problem.what();
  };
  if (!find_where(problems, is_same)) problems.push_back(problem);
}

const cmake::Project& KnownProject::text() {
  if (!m_text) m_text = m_read_text();
  return *m_text;
}

bool KnownProject::has_own_list(host::Backend backend) {
  if (m_findings.has_own_list) return *m_findings.has_own_list;
  return (backend == host::Backend::hip ? text().hip : text().cuda).has_own_list;
}

}  // namespace gpubuild::settings
