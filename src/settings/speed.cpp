#include "choices.hpp"
#include "gpubuild/host/packages.hpp"
#include "gpubuild/schedule/history.hpp"
#include "gpubuild/util/shell_words.hpp"
#include "gpubuild/util/units.hpp"

namespace gpubuild::settings {
namespace {

constexpr int64_t k_most_cores = 128;
// The oldest that is known to notice an edit which only the host's pass of nvcc sees.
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
  const Setting& address = resolver.scope().get("core.remote_cache");
  if (address.origin.strength == Strength::command_line && address.value.is_true() &&
      (choice == "off" || choice == "sccache")) {
    throw usage_error(
        format("the remote cache is ccache's, so it cannot go with --cache {}", choice))
        .at(address.origin.text);
  }
  if (choice == "off") return {};
  const std::string name = choice == "auto" ? "ccache" : choice;
  Cache cache{resolver.host().prober().find(name)};
  if (address.value.is_true() && name == "ccache") {
    cache.remote = at_place(address.origin.text, [&] {
      return RemoteCache(address.value.text(),
                         resolver.scope().is_true("core.remote_cache_read_only"));
    });
  }
  if (cache.program.empty() && (choice != "auto" || cache.remote)) {
    cache.problem =
        host_error(format("{} is not installed", name),
                   host::install_advice(resolver.host().system(), name) + ", or use --cache off");
  }
  if (name == "sccache" && !cache.program.empty()) judge_sccache(resolver, cache);
  return cache;
}

std::optional<Distribution> choose_distribution(Resolver& resolver, const Settings& settings) {
  Scope& scope = resolver.scope();
  if (!scope.is_true("core.distribute")) return std::nullopt;
  const auto& remote = settings.cache.remote;
  if (!remote || remote->is_read_only()) {
    throw usage_error(
        "--distribute needs a shared cache that its tasks can write their objects to",
        "add --remote-cache with a Redis or HTTP server, or a folder that the nodes share");
  }
  if (settings.configuration.generator.kind == Generator::Kind::other)
    throw usage_error("--distribute needs Ninja or Make");
  const host::Host& host = resolver.host();
  if (!host.is_saved() && resolver.host().prober().find("sbatch").empty()) {
    resolver.report(
        host_error("sbatch is not installed", "run this on a cluster's login node, or: " +
                                                  host::install_advice(settings.system, "sbatch")));
  }
  if (const Path folder = remote->folder();
      !host.is_saved() && !folder.empty() && !is_folder(folder)) {
    resolver.report(host_error(format("the shared cache folder {} does not exist", folder),
                               "create it on a file system that the nodes share"));
  }

  Distribution distribution{
      static_cast<int>(std::max<int64_t>(1, scope.get("core.tasks").value.number()))};
  for (const std::string name : {"partition", "account"}) {
    if (scope.is_true("core." + name))
      distribution.sbatch_options.push_back(format("--{}={}", name, scope.text("core." + name)));
  }
  for (const std::string& text : scope.get("core.sbatch_arg").value.list())
    append(distribution.sbatch_options, shell_split(text));
  return distribution;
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
