// Turns an invocation and the host into settings. Each part is worked out when it is first needed,
// so a command that only wants the build directory probes nothing.
#pragma once

#include "gpubuild/host/host.hpp"
#include "gpubuild/settings/scope.hpp"
#include "gpubuild/settings/settings.hpp"

namespace gpubuild::settings {

// What --cmake-arg and --cmake-darg say.
struct UserArguments {
  Variables variables;
  std::string generator;
  Words others;
};

enum class Purpose {
  build,
  plan,     // changes nothing, not even the cache of probes
  diagnose  // trusts no earlier probe
};

class Resolver : private Facts {
public:
  // The invocation must outlive the resolver. Every member may throw a usage error; what is wrong
  // with the host is collected in the settings instead.
  Resolver(const Invocation& invocation, Purpose purpose, project::Findings findings);
  // With the findings that the build directory holds.
  Resolver(const Invocation& invocation, Purpose purpose);

  Settings resolve();
  Path source_dir() { return m_scope.text("fact.source_dir"); }
  Path build_dir() { return m_scope.text("fact.binary_dir"); }
  host::Backend backend() { return host::parse_backend(m_scope.text("fact.backend")); }
  const Architectures& architectures();

  std::string project_name() { return m_scope.text("fact.project_name"); }

  // What those are made from.
  Purpose purpose() const { return m_purpose; }
  const Invocation& invocation() const { return m_invocation; }
  Scope& scope() { return m_scope; }
  host::Host& host();
  const cmake::Project& project();
  const UserArguments& user_arguments();
  const project::Findings& findings() const { return m_settings.findings; }
  // The part of the settings that is filled in along the way.
  Notices& notices() { return m_settings.notices; }
  void report(const Error& problem);
  void report_unbuildable(const Error& problem) { m_settings.unbuildable.push_back(problem); }
  // For a problem that stops the build only if the project turns out to have GPU code.
  void report_if_gpu_code(const Error& problem) { m_settings.goal.host_problem = problem; }
  void report_no_architectures(const Error& problem) { m_settings.no_architectures = problem; }

private:
  Setting fact(const std::string& name) override;
  preset::Value inspect(const std::string& function, const Words& arguments,
                        bool from_project) override;
  Setting toolchain_fact(const std::string& name);
  Setting build_type();
  Setting jobs();

  const Invocation& m_invocation;
  Purpose m_purpose;
  Scope m_scope;
  Settings m_settings;
  std::optional<host::Host> m_host;
  std::optional<cmake::Project> m_project;
  std::optional<UserArguments> m_user_arguments;
};

}  // namespace gpubuild::settings
