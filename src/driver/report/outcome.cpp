#include "gpubuild/driver/report/outcome.hpp"

#include "gpubuild/builddir/directory.hpp"
#include "gpubuild/compiler/log.hpp"

namespace gpubuild::report {
namespace {

std::string subject_of(const settings::Settings& settings) {
  const std::string& project = settings.request.project;
  if (!settings.membership.name.empty()) return settings.membership.name;
  return settings.has_generic_preset() && !project.empty() && !has_text(project, "$")
             ? project
             : settings.preset;
}

}  // namespace

Overview overview_of(const settings::Settings& settings) {
  return {.preset = settings.preset,
          .backend = backend_name(settings.toolchain.backend),
          .architectures = settings.architectures.names(),
          .jobs = settings.jobs,
          .source_dir = settings.configuration.source_dir,
          .build_dir = settings.configuration.build_dir,
          .membership = {.name = settings.membership.name, .needs = settings.membership.needs}};
}

void keep_compile_log(const std::string& log, const Path& build_dir, Outcome& outcome) {
  if (log.empty()) return;
  outcome.cache.misses_for_paths = count_in_log(log, compiler::Cause::path);
  write_file(builddir::state_folder(build_dir) / builddir::k_compiles_file, log);
}

void keep_timeline(const Outcome& outcome, const Path& build_dir) {
  if (outcome.timeline.spans.empty()) return;
  write_timeline(builddir::state_folder(build_dir) / builddir::k_timeline_file, outcome.timeline);
}

std::string describe_build(const settings::Settings& settings) {
  const Words architectures = settings.architectures.names();
  return format("{}: {}, {}{}{}", subject_of(settings), settings.configuration.build_type,
                upper(backend_name(settings.toolchain.backend)),
                architectures.empty() ? "" : " for ", join(architectures, " "));
}

void Outcome::add_member(const Outcome& member) {
  members.push_back(member);
  append(steps, member.steps);
  append(libraries, member.libraries);
  append(packages, member.packages);
  append(files, member.files);
  cache.add(member.cache);
  timeline.add(member.timeline);
  gpu_was_asked_for = gpu_was_asked_for || member.gpu_was_asked_for;
  has_read_binaries = member.has_read_binaries && (has_read_binaries || members.size() == 1);
  for (const Path& prefix : member.installed_in) append_new(installed_in, prefix);
  for (const std::string& name : member.built_architectures) append_new(built_architectures, name);
  overview.add_member(member.overview);
}

void Overview::add_member(const Overview& member) {
  if (backend.empty() || backend == "cpu") backend = member.backend;
  jobs = std::max(jobs, member.jobs);
  for (const std::string& name : member.architectures) append_new(architectures, name);
}

}  // namespace gpubuild::report
