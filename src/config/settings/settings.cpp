#include "gpubuild/config/settings/settings.hpp"

#include "gpubuild/base/os/file.hpp"
#include "gpubuild/base/units.hpp"
#include "gpubuild/config/settings/choosers.hpp"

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

std::optional<Error> unwritable_destination(const Path& install_dir) {
  const Path existing = nearest_existing(install_dir);
  if (is_folder(existing) && os::is_writable(existing)) return std::nullopt;
  return host_error(format("cannot install into {}: {} {}", install_dir, existing,
                           is_folder(existing) ? "cannot be written to" : "is a file"),
                    "choose another place with --prefix or DESTDIR, or use --system-install");
}

std::optional<Error> empty_submodules(const Path& source_dir) {
  Words empty;
  const std::string text = read_file(source_dir / ".gitmodules").value_or("");
  for (const std::string_view line : lines(text)) {
    const auto [key, value] = split_once(line, "=");
    const std::string_view path = trim(value, " \t\"");
    if (trim(key) == "path" && list_folder(source_dir / path).empty()) empty.emplace_back(path);
  }
  if (empty.empty()) return std::nullopt;
  return host_error(format("empty git submodules: {}", join(empty, ", ")),
                    "git submodule update --init --recursive");
}

}  // namespace gpubuild::settings
