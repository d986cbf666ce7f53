// Turns an invocation and the host into settings: it calls the choosers, keeps what they return,
// and gives the preset its facts from that. Each part is worked out when it is first needed, so a
// command that only wants the build directory probes nothing.
#pragma once

#include "gpubuild/config/options/invocation.hpp"
#include "gpubuild/config/settings/choosers.hpp"

namespace gpubuild::settings {

using options::Invocation;

enum class Purpose {
  build,
  plan,     // changes nothing, not even the cache of probes
  diagnose  // trusts no earlier probe
};

class Resolver : private preset::Facts {
public:
  // The invocation must outlive the resolver. Every member may throw a usage error; what is wrong
  // with the host is collected in the settings instead.
  Resolver(const Invocation& invocation, Purpose purpose, project::Findings findings);
  Resolver(const Resolver&) = delete;

  Settings resolve();
  // Only what `exec` needs; its build directory is exec_folder. Throws what is wrong with the host.
  Settings resolve_for_exec();
  // Where `exec` keeps this project's records. Empty for a user without a cache folder.
  Path exec_folder();
  Path source_dir() { return text_of(preset::Fact::source_dir); }
  Path build_dir() { return text_of(preset::Fact::binary_dir); }
  std::string project_name() { return text_of(preset::Fact::project_name); }
  host::Backend backend() { return backend_choice().backend; }
  const Architectures& architectures() { return architecture_choice().architectures; }

  // The inputs from which the settings are made.
  Purpose purpose() const { return m_purpose; }
  const Invocation& invocation() const { return m_invocation; }
  Scope& scope() { return m_scope; }
  host::Host& host();
  const cmake::Project& project() { return m_project.text(); }
  const project::Findings& findings() const { return m_project.findings(); }

private:
  const BackendChoice& backend_choice();
  const ArchitectureChoice& architecture_choice();
  Build build();
  const Configuration& configuration();
  std::string install_dir();
  std::string text_of(preset::Fact fact) { return m_scope.get(fact).value.text(); }
  void explain_labels();
  void keep_jobs(Settings& settings);

  Setting fact(preset::Fact fact) override;
  preset::Value inspect(const std::string& function, const Words& arguments,
                        bool from_project) override;

  const Invocation& m_invocation;
  Purpose m_purpose;
  Scope m_scope;
  KnownProject m_project;
  Diagnostics m_diagnostics;
  std::optional<host::Host> m_host;
  std::optional<BackendChoice> m_backend;
  std::optional<ArchitectureChoice> m_architectures;
  std::optional<Configuration> m_configuration;
  std::optional<int> m_pinned_jobs;
};

}  // namespace gpubuild::settings
