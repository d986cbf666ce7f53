#include "choices.hpp"

namespace gpubuild::settings {
namespace {

using cmake::Use;
using host::Backend;
using Backends = std::vector<Backend>;

// The backend is not the command line's just because -a decided it.
Setting chosen(Backend backend, std::string reason) {
  return {backend_name(backend), {Strength::built_in, std::move(reason)}};
}

template <typename Predicate>
Backends narrowed(const Backends& candidates, Predicate keep) {
  Backends kept;
  std::copy_if(candidates.begin(), candidates.end(), std::back_inserter(kept), keep);
  return kept.empty() ? candidates : kept;
}

std::optional<Backend> backend_of(const std::optional<Asked>& asked) {
  if (!asked || asked->request.targets.empty()) return std::nullopt;
  return host::backend_for(asked->request.targets[0].vendor);
}

// What the user said, in so many words or through an architecture list.
std::optional<Setting> named_backend(Resolver& resolver, const std::optional<Asked>& asked) {
  const Setting& named = resolver.scope().get("core.backend");
  // A preset's usual backend yields to `-a sm_90` and to `-a auto`.
  const bool yields = asked && !asked->request.all &&
                      asked->origin.strength > named.origin.strength && !named.is_given();
  if (named.value.is_true() && !yields) {
    return chosen(host::parse_backend(named.value.text()), named.origin.text);
  }
  if (const auto backend = backend_of(asked)) return chosen(*backend, asked->origin.text);
  return std::nullopt;
}

Use use_of(const cmake::Project& project, Backend backend) {
  return (backend == Backend::hip ? project.hip : project.cuda).any();
}

// A card counts for more than the GPU in the processor.
int gpu_rank(host::Host& host, Backend backend) {
  int rank = 0;
  for (const host::Gpu& gpu : host.gpus(vendor_of(backend)).gpus)
    rank = std::max(rank, gpu.integrated ? 1 : 2);
  return rank;
}

Setting choose_by_host(Resolver& resolver, Backends candidates) {
  host::Host& host = resolver.host();
  const int best = std::max(gpu_rank(host, Backend::hip), gpu_rank(host, Backend::cuda));
  candidates =
      narrowed(candidates, [&](Backend backend) { return gpu_rank(host, backend) == best; });
  if (candidates.size() == 1) return chosen(candidates[0], "the GPU in this machine");

  const Setting& filter = resolver.scope().before_rules("core.ci_gfx");
  if (const auto backend = backend_of(parse_asked(filter)))
    return chosen(*backend, filter.origin.text);

  candidates = narrowed(candidates, [&](Backend backend) { return host.has_toolchain(backend); });
  if (candidates.size() == 1) return chosen(candidates[0], "the only GPU toolchain installed");
  resolver.notices().note(format(
      "HIP and CUDA are both possible; building with {}, the preset's first (--backend chooses)",
      upper(backend_name(candidates[0]))));
  return chosen(candidates[0], "the preset's order");
}

}  // namespace

Setting choose_backend(Resolver& resolver) {
  const preset::Preset& preset = resolver.scope().preset();
  const auto asked = parse_asked(resolver.scope().before_rules("core.architecture"));
  if (const auto named = named_backend(resolver, asked)) {
    if (contains(preset.backends, named->value.text())) return *named;
    throw usage_error(format("{} has no {} backend", preset.name, named->value.text()),
                      format("it builds for: {}", join(preset.backends, ", ")))
        .at(named->origin.text);
  }
  if (preset.backends.size() == 1)
    return chosen(host::parse_backend(preset.backends[0]), "the preset's only backend");

  Backends candidates;
  for (const std::string& name : preset.backends) {
    const Backend backend = host::parse_backend(name);
    if (backend == Backend::cpu) continue;
    if (const Variable* list = architecture_definition(resolver.user_arguments(), backend)) {
      return chosen(backend, list->origin.text);
    }
    candidates.push_back(backend);
  }

  const bool cpu_is_possible = contains(preset.backends, "cpu");
  const cmake::Project& project = resolver.project();
  Use most = Use::never;
  for (const Backend backend : candidates) most = std::max(most, use_of(project, backend));
  const bool gpu_is_wanted = asked && asked->origin.strength >= Strength::environment;
  const bool preset_knows_of_gpus = gpu_is_wanted && resolver.scope().is_true("core.backend");
  if (most == Use::never && cpu_is_possible && !preset_knows_of_gpus)
    return chosen(Backend::cpu, "the project shows no sign of a GPU");
  candidates =
      narrowed(candidates, [&](Backend backend) { return use_of(project, backend) == most; });

  if (most == Use::sometimes && cpu_is_possible && !gpu_is_wanted &&
      !find_where(candidates,
                  [&](Backend backend) { return resolver.host().has_toolchain(backend); })) {
    resolver.notices().note("no GPU toolchain is installed, so this builds for the CPU");
    return chosen(Backend::cpu, "no GPU toolchain is installed");
  }
  if (candidates.size() == 1) return chosen(candidates[0], "the project's CMake files");
  return choose_by_host(resolver, candidates);
}

}  // namespace gpubuild::settings
