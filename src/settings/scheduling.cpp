#include "choices.hpp"
#include "gpubuild/os/process_tree.hpp"
#include "gpubuild/schedule/history.hpp"
#include "gpubuild/util/units.hpp"

namespace gpubuild::settings {

Scheduling choose_scheduling(Resolver& resolver, const Settings& settings) {
  Scope& scope = resolver.scope();
  // Where jobs cannot be measured, as in sccache's server, the safe job count stands.
  const bool keeps_job_count = scope.is_true("core.jobs") ||
                               settings.cache.program.stem() == "sccache" ||
                               os::resident_bytes(os::current_process()) == 0;
  const std::string project = resolver.project_name();
  Scheduling scheduling{
      .enabled = scope.is_true("core.scheduler"),
      .cores = keeps_job_count ? settings.jobs
                               : static_cast<int>(std::min(host::k_most_jobs,
                                                           resolver.host().limits().cores.amount)),
      .history_file = schedule::history_file(
          resolver.invocation().environment, project.empty() ? settings.preset : project,
          backend_name(resolver.backend()), settings.configuration.build_type)};
  if (const Setting& memory = scope.get("core.memory");
      memory.value.is_true() || memory.is_given()) {
    const std::string text = memory.value.text();
    scheduling.memory = parse_size(text, k_gibibyte);
    // A large bare number is probably meant in another unit.
    const bool is_bare = !text.empty() && is_digit(text.back());
    if (scheduling.memory.value_or(0) < k_mebibyte ||
        (is_bare && *scheduling.memory > 4 * resolver.host().limits().memory.amount)) {
      throw usage_error(format("'{}' is not a usable amount of memory", text),
                        "give it with a unit, as in 48G or 512M")
          .at(memory.origin.text);
    }
    if (!scheduling.enabled)
      resolver.notices().warn("--memory has no effect without the scheduler");
  }
  return scheduling;
}

}  // namespace gpubuild::settings
