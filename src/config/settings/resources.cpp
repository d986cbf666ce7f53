// What a build may use: cores, memory, a compiler cache and a cluster.
#include "gpubuild/base/os/process_tree.hpp"
#include "gpubuild/base/os/system.hpp"
#include "gpubuild/base/shell_words.hpp"
#include "gpubuild/base/units.hpp"
#include "gpubuild/config/settings/choosers.hpp"
#include "gpubuild/model/host/os_release.hpp"

namespace gpubuild::settings {
namespace {

// The oldest sccache that is known to notice an edit which only nvcc's host pass sees.
constexpr std::string_view k_first_sccache_for_nvcc = "0.11";

void judge_sccache(host::Prober& prober, host::Backend backend, Cache& cache, Notices& notices) {
  const std::string version =
      find_version(prober.ask({{cache.program.string(), "--version"}}).output);
  cache.is_old = compare_versions(version, k_first_sccache_for_nvcc) < 0;
  if (backend == host::Backend::hip) {
    notices.note("HIP compiles bypass sccache, which misses the headers that only "
                 "device code includes; ccache can cache them");
  } else if (backend == host::Backend::cuda && cache.is_old) {
    notices.note(format(
        "CUDA compiles bypass sccache {}, which can return stale objects; {} and ccache do not",
        version, k_first_sccache_for_nvcc));
  }
}

}  // namespace

Setting choose_jobs(const Setting& asked, const host::System& system, const host::Limits& limits,
                    Notices& notices) {
  const bool windows = system.family == "windows";
  if (asked.value.is_true()) {
    if (windows && asked.value.number() > host::k_most_jobs_on_windows) {
      notices.warn(format("Python's multiprocessing fails on Windows with more than {} jobs",
                          host::k_most_jobs_on_windows));
    }
    return asked;
  }
  return {int64_t{host::safe_job_count(limits, windows)},
          {Strength::built_in,
           format("{} ({}) and {} ({})", counted(static_cast<size_t>(limits.cores.amount), "core"),
                  limits.cores.origin, format_size(limits.memory.amount), limits.memory.origin)}};
}

Cache choose_cache(Scope& scope, host::Host& host, host::Backend backend, Notices& notices) {
  const std::string choice = scope.text("core.cache");
  const Setting& address = scope.get("core.remote_cache");
  if (address.origin.strength == Strength::command_line && address.value.is_true() &&
      (choice == "off" || choice == "sccache")) {
    throw usage_error(
        format("the remote cache is ccache's, so it cannot go with --cache {}", choice),
        "leave one of the two out")
        .at(address.origin.text);
  }
  const bool is_audited = scope.is_true("core.audit_cache");
  if (is_audited && choice == "sccache") {
    throw usage_error("sccache makes its own keys, so its hits cannot be audited",
                      "leave out --audit-cache or --cache sccache")
        .at(scope.get("core.audit_cache").origin.text);
  }
  Cache cache{.is_audited = is_audited, .has_portable_paths = scope.is_true("core.portable_paths")};
  if (choice == "off") return cache;
  const std::string name = choice == "auto" ? "ccache" : choice;
  cache.program = host.prober().find(name);
  const bool is_read_only = scope.is_true("core.remote_cache_read_only");
  // ccache is run directly, since the prober would write a password into its cache.
  const auto ccaches_setting = [&](const char* key) {
    const os::Captured result =
        os::capture({{cache.program.string(), "--get-config", key}, {}, scope.environment(), false},
                    std::chrono::seconds(10));
    return result.exit.ok() ? std::string(trim(result.output)) : "";
  };
  const auto has_helper = [&](const std::string& scheme) {
    const std::string helper = "ccache-storage-" + scheme;
    std::vector<Path> folders = os::search_path(ccaches_setting("libexec_dirs"));
    append(folders, {cache.program.parent_path(), real_path(cache.program).parent_path(), Path()});
    return find_where(folders, [&](const Path& folder) {
             return !host.prober().find((folder / helper).string()).empty();
           }) != nullptr;
  };
  if (address.value.is_true() && name == "ccache") {
    cache.remote = at_place(address.origin.text, [&] {
      return RemoteCache(address.value.text(), is_read_only, has_helper);
    });
  } else if (is_read_only && name == "ccache" && !cache.program.empty() && !host.is_saved()) {
    if (const std::string own = ccaches_setting("remote_storage"); !own.empty())
      cache.remote = RemoteCache::read_only_form_of(own);
  }
  if (cache.program.empty() && (choice != "auto" || cache.remote)) {
    cache.problem = host_error(format("{} is not installed", name),
                               host::install_advice(host.system(), name) + ", or use --cache off");
  }
  if (name == "sccache" && !cache.program.empty())
    judge_sccache(host.prober(), backend, cache, notices);
  return cache;
}

Scheduling choose_scheduling(Scope& scope, const host::Limits& limits, int jobs, const Cache& cache,
                             Notices& notices) {
  // Where jobs cannot be measured, as in sccache's server, the safe job count stands.
  const bool keeps_job_count = scope.is_true("core.jobs") || host::is_sccache(cache.program) ||
                               os::usage_of(os::current_process()).bytes == 0;
  Scheduling scheduling{.enabled = scope.is_true("core.scheduler"),
                        .is_per_gpu = scope.is_true("core.per_gpu"),
                        .cores = keeps_job_count ? jobs
                                                 : static_cast<int>(std::min(host::k_most_jobs,
                                                                             limits.cores.amount))};
  if (const Setting& memory = scope.get("core.memory");
      memory.value.is_true() || memory.is_given()) {
    const std::string text = memory.value.text();
    scheduling.memory = parse_size(text, k_gibibyte);
    // A large bare number is probably meant in another unit.
    const bool is_bare = !text.empty() && is_digit(text.back());
    if (scheduling.memory.value_or(0) < k_mebibyte ||
        (is_bare && *scheduling.memory > 4 * limits.memory.amount)) {
      throw usage_error(format("'{}' is not a usable amount of memory", text),
                        "give it with a unit, as in 48G or 512M")
          .at(memory.origin.text);
    }
    if (!scheduling.enabled) notices.warn("--memory has no effect without the scheduler");
  }
  return scheduling;
}

std::optional<Distribution> choose_distribution(Scope& scope, host::Host& host, const Cache& cache,
                                                const Generator& generator,
                                                Diagnostics& diagnostics) {
  if (!scope.is_true("core.distribute")) return std::nullopt;
  const auto& remote = cache.remote;
  if (!remote || remote->is_read_only()) {
    throw usage_error(
        "--distribute needs a shared cache that its tasks can write their objects to",
        "add --remote-cache with a Redis or HTTP server, or a folder that the nodes share");
  }
  if (generator.kind == Generator::Kind::other)
    throw usage_error("--distribute needs Ninja or Make", "add --ninja");
  if (!host.is_saved() && host.prober().find("sbatch").empty()) {
    diagnostics.report(
        host_error("sbatch is not installed", "run this on a cluster's login node, or: " +
                                                  host::install_advice(host.system(), "sbatch")));
  }
  if (const Path folder = remote->folder();
      !host.is_saved() && !folder.empty() && !is_folder(folder)) {
    diagnostics.report(host_error(format("the shared cache folder {} does not exist", folder),
                                  "create it on a file system that the nodes share"));
  }

  Distribution distribution{
      static_cast<int>(std::max<int64_t>(1, scope.get("core.tasks").value.number()))};
  if (scope.is_true("core.partition"))
    distribution.sbatch_options.push_back("--partition=" + scope.text("core.partition"));
  if (scope.is_true("core.account"))
    distribution.sbatch_options.push_back("--account=" + scope.text("core.account"));
  for (const std::string& text : scope.list("core.sbatch_arg"))
    append(distribution.sbatch_options, shell_split(text));
  return distribution;
}

}  // namespace gpubuild::settings
