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
  int best = 0;
  for (const Backend backend : candidates) best = std::max(best, gpu_rank(host, backend));
  candidates =
      narrowed(candidates, [&](Backend backend) { return gpu_rank(host, backend) == best; });
  if (best > 0 && candidates.size() == 1) return chosen(candidates[0], "the GPU in this machine");

  const Setting& filter = resolver.scope().before_rules("core.ci_gfx");
  if (const auto backend = backend_of(parse_asked(filter)))
    return chosen(*backend, filter.origin.text);

  for (const Backend backend : best == 0 ? candidates : Backends()) {
    if (const auto list = list_in_environment(resolver, vendor_of(backend)))
      return chosen(backend, list->origin.text);
  }
  candidates = narrowed(candidates, [&](Backend backend) { return host.has_toolchain(backend); });
  if (candidates.size() == 1) return chosen(candidates[0], "the only GPU toolchain installed");
  resolver.notices().note(format(
      "HIP and CUDA are both possible; building with {}, the preset's first (--backend chooses)",
      upper(backend_name(candidates[0]))));
  return chosen(candidates[0], "the preset's order");
}

// `-a auto` means this machine's GPU, whichever vendor the project's text suggests.
Backends with_gpu(host::Host& host, const Backends& suggested, const Backends& all) {
  const auto has_gpu = [&](Backend backend) { return gpu_rank(host, backend) > 0; };
  if (find_where(suggested, has_gpu) || !find_where(all, has_gpu)) return suggested;
  return narrowed(all, has_gpu);
}

// The text may hide GPU code, so a GPU that is asked for is tried. But a project that has none
// must build on any host, so what the host lacks stops the build only if it turns out to matter.
Setting choose_without_sign(Resolver& resolver, const Backends& candidates,
                            const std::optional<Asked>& wanted) {
  host::Host& host = resolver.host();
  const std::string& found = resolver.findings().backend;
  if (!wanted && !found.empty() && contains(candidates, host::parse_backend(found)))
    return chosen(host::parse_backend(found), "the project's code, as CMake reports it");
  Setting cpu = chosen(Backend::cpu, std::string(k_no_sign_of_a_gpu));
  if (!wanted && !resolver.scope().preset().project_names_backends) return cpu;

  const auto has_gpu = [&](Backend backend) { return gpu_rank(host, backend) > 0; };
  const bool needs_gpu = !wanted || wanted->request.detected;
  if (wanted && needs_gpu && !find_where(candidates, has_gpu)) host.distrust_remembered_gpus();
  Backends usable = needs_gpu ? narrowed(candidates, has_gpu) : candidates;
  usable = narrowed(usable, [&](Backend backend) { return host.has_toolchain(backend); });
  const bool lacks_gpu = needs_gpu && !has_gpu(usable[0]);
  if (!lacks_gpu && host.has_toolchain(usable[0])) return choose_by_host(resolver, usable);
  if (wanted) {
    resolver.report_if_gpu_code(lacks_gpu ? no_gpu_error(resolver, candidates)
                                          : host.toolchain(usable[0]).problem.value_or(
                                                host_error("no GPU compiler found")));
  }
  return cpu;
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
  const bool gpu_is_wanted = asked && asked->origin.strength > Strength::built_in;
  const bool preset_knows_of_gpus = gpu_is_wanted && resolver.scope().is_true("core.backend");
  if (most == Use::never && cpu_is_possible && !preset_knows_of_gpus)
    return choose_without_sign(resolver, candidates, gpu_is_wanted ? asked : std::nullopt);
  const Backends suggested =
      narrowed(candidates, [&](Backend backend) { return use_of(project, backend) == most; });
  const bool wants_this_machines = gpu_is_wanted && asked->request.detected;
  candidates = wants_this_machines ? with_gpu(resolver.host(), suggested, candidates) : suggested;
  if (candidates != suggested) return choose_by_host(resolver, candidates);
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
