// The Request that the configure phase fits a project to.
#include "gpubuild/config/settings/choosers.hpp"

namespace gpubuild::settings {
namespace {

// How strongly a GPU is requested. A built-in preset's default, the list in a CMake preset, and a
// variable that a container image sets request none: they say which, if the project builds for one.
Strength gpu_request_strength(Scope& scope, host::Backend backend) {
  if (backend == host::Backend::cpu && scope.text("core.backend") == "cpu")
    return Strength::built_in;
  const UserArguments arguments = read_user_arguments(scope);
  const Variable* definition = arguments.architecture_definition(backend);
  Strength strongest = definition != nullptr ? definition->origin.strength : Strength::built_in;
  constexpr preset::Key k_keys[] = {"core.architecture", "core.backend", "core.ci_gfx"};
  for (const preset::Key key : k_keys) {
    const auto& [value, origin] = scope.get(key);
    const bool is_cmake_presets = origin.from_project && origin.source == preset::Source::other;
    if (value.is_true() && !is_cmake_presets) strongest = std::max(strongest, origin.strength);
  }
  return strongest;
}

// A preset without a CPU backend, or a toolchain file of the project's, knows what it needs.
bool may_leave_cxx_to_host(const preset::Preset& preset, KnownProject& project,
                           const Configuration& configuration) {
  return contains(preset.backends, "cpu") &&
         configuration.value("CMAKE_TOOLCHAIN_FILE") == configuration.our_file("hip") &&
         !project.findings().compiles_cxx_as_hip;
}

}  // namespace

project::Requested choose_requested(Scope& scope, const Build& build) {
  const Architectures& architectures = build.architectures;
  return {.backend = backend_name(build.backend.backend),
          .gpu = gpu_request_strength(scope, build.backend.backend) > Strength::built_in,
          .tests = scope.is_true("build.turns_on_tests"),
          .targets = architectures.is_open && !architectures.fallback_is_requested
                         ? gpu::Targets()
                         : architectures.targets};
}

project::Request choose_request(Scope& scope, KnownProject& project, const Build& build,
                                const host::Toolchain& toolchain,
                                const Configuration& configuration) {
  const bool is_open = build.architectures.is_open;
  const bool cxx_is_open = toolchain.backend == host::Backend::hip &&
                           configuration.value("CMAKE_CXX_COMPILER").empty() &&
                           lookup(scope.environment(), "CXX").empty();
  const bool cxx_is_hip = !configuration.value("GPUBUILD_CXX_COMPILER").empty();
  const bool cxx_may_change =
      cxx_is_open && cxx_is_hip && may_leave_cxx_to_host(scope.preset(), project, configuration);
  project::Request request{
      .source_dir = configuration.source_dir,
      .requested = choose_requested(scope, build),
      .toolchain = toolchain,
      .fixed = read_user_arguments(scope).preloaded_variables(build.build_dir),
      .gpu_is_only_default =
          gpu_request_strength(scope, build.backend.backend) < Strength::environment,
      .backend_is_guess = build.backend.is_guess,
      .cxx_is_guess = cxx_is_open && !cxx_is_hip,
      .cxx_is_hips_by_default = cxx_may_change,
      .cxx_may_be_hosts = cxx_may_change && project.text().hip.language != cmake::Use::never,
      .list_is_open = is_open,
      .has_own_list = is_open && project.has_own_list(build.backend.backend),
      .fallback = is_open ? build.architectures.targets : gpu::Targets(),
      .targets_are_native = build.architectures.is_detected};
  for (const Variable& variable : configuration.variables) {
    if (!variable.is_found) request.fixed[variable.name] = variable.origin.text;
  }
  const Variable* list =
      find_named(configuration.variables, cmake::k_cuda_architecture_variables[0]);
  request.may_respell = list != nullptr && list->origin.source == preset::Source::built_in_preset;
  return request;
}

}  // namespace gpubuild::settings
