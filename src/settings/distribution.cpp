#include "choices.hpp"
#include "gpubuild/host/packages.hpp"
#include "gpubuild/util/shell_words.hpp"

namespace gpubuild::settings {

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

}  // namespace gpubuild::settings
