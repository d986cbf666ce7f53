// Whether a build is for HIP, CUDA or the CPU. What the user says comes first, then the project's
// CMake files, then this machine's GPUs and toolchains.
#include "architecture_lists.hpp"

namespace gpubuild::settings {
namespace {

using cmake::Use;
using host::Backend;
using Backends = std::vector<Backend>;

// A choice always has built-in strength, even if an -a on the command line implied it.
BackendChoice chosen(Backend backend, std::string reason) {
  return {backend, {Strength::built_in, std::move(reason)}};
}

template <typename Predicate>
Backends narrowed(const Backends& candidates, Predicate keep) {
  Backends kept;
  std::copy_if(candidates.begin(), candidates.end(), std::back_inserter(kept), keep);
  return kept.empty() ? candidates : kept;
}

// The backend that was named, directly or through an architecture list.
std::optional<BackendChoice> named_backend(Scope& scope,
                                           const std::optional<RequestedList>& requested) {
  const Setting& named = scope.get("core.backend");
  // A preset's usual backend yields to `-a sm_90` and to `-a auto`.
  const bool yields = requested && !requested->spec.all &&
                      requested->origin.strength > named.origin.strength && !named.is_given();
  if (named.value.is_true() && !yields) {
    return chosen(host::parse_backend(named.value.text()), named.origin.text);
  }
  if (const auto backend = backend_of(requested)) return chosen(*backend, requested->origin.text);
  return std::nullopt;
}

Use use_of(const cmake::Project& project, Backend backend) {
  return (backend == Backend::hip ? project.hip : project.cuda).any();
}

// Ranks the backend's GPUs here: 2 for a card, 1 for an integrated GPU and 0 for none.
int gpu_rank(host::Host& host, Backend backend) {
  int rank = 0;
  for (const host::Gpu& gpu : host.gpus(vendor_of(backend)).gpus)
    rank = std::max(rank, gpu.integrated ? 1 : 2);
  return rank;
}

BackendChoice choose_by_host(Scope& scope, host::Host& host, Backends candidates,
                             Notices& notices) {
  int best = 0;
  for (const Backend backend : candidates) best = std::max(best, gpu_rank(host, backend));
  candidates =
      narrowed(candidates, [&](Backend backend) { return gpu_rank(host, backend) == best; });
  if (best > 0 && candidates.size() == 1) return chosen(candidates[0], "the GPU in this machine");

  const Setting& filter = scope.before_rules("core.ci_gfx");
  if (const auto backend = backend_of(parse_requested(filter)))
    return chosen(*backend, filter.origin.text);

  for (const Backend backend : best == 0 ? candidates : Backends()) {
    if (const auto list = list_in_environment(scope, vendor_of(backend)))
      return chosen(backend, list->origin.text);
  }
  candidates = narrowed(candidates, [&](Backend backend) { return host.has_toolchain(backend); });
  if (candidates.size() == 1) return chosen(candidates[0], "the only GPU toolchain installed");
  notices.note(format(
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

// Chooses for a project whose CMake files show no GPU code. They may hide some, so a requested GPU
// is tried. But a project that has none must build on any host, so what the host lacks stops the
// build only if it turns out to matter.
BackendChoice choose_without_gpu_code(Scope& scope, host::Host& host, const Backends& candidates,
                                      const std::optional<RequestedList>& wanted,
                                      Notices& notices) {
  BackendChoice cpu = chosen(Backend::cpu, "the project shows no sign of a GPU");
  cpu.is_guess = true;
  if (!wanted && !scope.preset().project_names_backends) return cpu;

  const auto has_gpu = [&](Backend backend) { return gpu_rank(host, backend) > 0; };
  const bool needs_gpu = !wanted || wanted->spec.detected;
  if (wanted && needs_gpu && !find_where(candidates, has_gpu)) host.distrust_remembered_gpus();
  Backends usable = needs_gpu ? narrowed(candidates, has_gpu) : candidates;
  usable = narrowed(usable, [&](Backend backend) { return host.has_toolchain(backend); });
  const bool lacks_gpu = needs_gpu && !has_gpu(usable[0]);
  if (!lacks_gpu && host.has_toolchain(usable[0]))
    return choose_by_host(scope, host, usable, notices);
  if (wanted) {
    cpu.host_problem = lacks_gpu
                           ? no_gpu_error(host, scope.preset(), candidates)
                           : host.toolchain(usable[0]).problem.value_or(host_error(
                                 "no GPU compiler found", "install ROCm or the CUDA toolkit"));
  }
  return cpu;
}

}  // namespace

BackendChoice choose_backend(Scope& scope, host::Host& host, KnownProject& project,
                             Notices& notices) {
  const preset::Preset& preset = scope.preset();
  const auto requested = parse_requested(scope.before_rules("core.architecture"));
  if (const auto named = named_backend(scope, requested)) {
    if (contains(preset.backends, backend_name(named->backend))) return *named;
    throw usage_error(format("{} has no {} backend", preset.name, backend_name(named->backend)),
                      format("it builds for: {}", join(preset.backends, ", ")))
        .at(named->origin.text);
  }
  if (preset.backends.size() == 1)
    return chosen(host::parse_backend(preset.backends[0]),
                  format("the preset {} builds for no other", preset.name));

  const UserArguments arguments = read_user_arguments(scope);
  Backends candidates;
  for (const std::string& name : preset.backends) {
    const Backend backend = host::parse_backend(name);
    if (backend == Backend::cpu) continue;
    if (const Variable* list = arguments.architecture_definition(backend)) {
      return chosen(backend, list->origin.text);
    }
    candidates.push_back(backend);
  }

  const bool cpu_is_possible = contains(preset.backends, "cpu");
  const cmake::Project& text = project.text();
  Use most = Use::never;
  for (const Backend backend : candidates) most = std::max(most, use_of(text, backend));
  const bool gpu_is_wanted = requested && requested->origin.strength > Strength::built_in;
  const bool preset_knows_of_gpus = gpu_is_wanted && scope.is_true("core.backend");
  if (most == Use::never && cpu_is_possible && !preset_knows_of_gpus) {
    const std::string& found = project.findings().backend;
    if (!gpu_is_wanted && !found.empty() && contains(candidates, host::parse_backend(found)))
      return chosen(host::parse_backend(found), "the project's code, as CMake reports it");
    return choose_without_gpu_code(scope, host, candidates,
                                   gpu_is_wanted ? requested : std::nullopt, notices);
  }
  const Backends suggested =
      narrowed(candidates, [&](Backend backend) { return use_of(text, backend) == most; });
  const bool wants_this_machines = gpu_is_wanted && requested->spec.detected;
  candidates = wants_this_machines ? with_gpu(host, suggested, candidates) : suggested;
  if (candidates != suggested) return choose_by_host(scope, host, candidates, notices);
  if (most == Use::sometimes && cpu_is_possible && !gpu_is_wanted &&
      !find_where(candidates, [&](Backend backend) { return host.has_toolchain(backend); })) {
    notices.note("no GPU toolchain is installed, so this builds for the CPU");
    return chosen(Backend::cpu, "no GPU toolchain is installed");
  }
  if (candidates.size() == 1) return chosen(candidates[0], "the project's CMake files");
  return choose_by_host(scope, host, candidates, notices);
}

}  // namespace gpubuild::settings
