#include "choices.hpp"
#include "gpubuild/host/packages.hpp"
#include "gpubuild/util/units.hpp"

namespace gpubuild::settings {
namespace {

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

}  // namespace gpubuild::settings
