#include "choices.hpp"
#include "gpubuild/host/packages.hpp"
#include "gpubuild/schedule/history.hpp"
#include "gpubuild/util/units.hpp"

namespace gpubuild::settings {
namespace {

constexpr int64_t k_most_cores = 128;
// Before this, an edit that only the host's pass of nvcc sees gave a stale object.
constexpr std::string_view k_first_sccache_for_nvcc = "0.11";

void judge_sccache(Resolver& resolver, Cache& cache) {
  const std::string version =
      find_version(resolver.host().prober().ask({{cache.program.string(), "--version"}}).output);
  cache.is_old = compare_versions(version, k_first_sccache_for_nvcc) < 0;
  if (resolver.backend() == host::Backend::hip) {
    resolver.notices().note("HIP compiles bypass sccache, which misses the headers that only "
                            "device code includes; ccache can cache them");
  } else if (resolver.backend() == host::Backend::cuda && cache.is_old) {
    resolver.notices().note(format(
        "CUDA compiles bypass sccache {}, which can return stale objects; {} and ccache do not",
        version, k_first_sccache_for_nvcc));
  }
}

}  // namespace

Cache choose_cache(Resolver& resolver) {
  const std::string choice = resolver.scope().text("core.cache");
  if (choice == "off" || resolver.host().is_saved()) return {};
  const std::string name = choice == "auto" ? "ccache" : choice;
  Cache cache{resolver.host().prober().find(name)};
  if (cache.program.empty() && choice != "auto") {
    cache.problem =
        host_error(format("{} is not installed", name),
                   host::install_advice(resolver.host().system(), name) + ", or use --cache off");
  }
  if (name == "sccache" && !cache.program.empty()) judge_sccache(resolver, cache);
  return cache;
}

Scheduling choose_scheduling(Resolver& resolver, const Settings& settings) {
  Scope& scope = resolver.scope();
  // What sccache's server runs cannot be measured, so there the safe job count stands.
  const bool keeps_job_count =
      scope.is_true("core.jobs") || settings.cache.program.stem() == "sccache";
  const std::string project = resolver.project_name();
  Scheduling scheduling{
      .enabled = scope.is_true("core.scheduler"),
      .cores = keeps_job_count ? settings.jobs
                               : static_cast<int>(
                                     std::min(k_most_cores, resolver.host().limits().cores.amount)),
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
