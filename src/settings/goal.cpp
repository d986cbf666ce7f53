#include "choices.hpp"

namespace gpubuild::settings {
namespace {

// How strongly. A built-in preset's default, the list in a CMake preset, and a variable that a
// container image sets do not ask for a GPU: they say which, if the project builds for one.
Strength wish_for_gpu(Resolver& resolver) {
  const host::Backend backend = resolver.backend();
  if (backend == host::Backend::cpu && resolver.scope().text("core.backend") == "cpu")
    return Strength::built_in;
  const Variable* definition = architecture_definition(resolver.user_arguments(), backend);
  Strength strongest = definition != nullptr ? definition->origin.strength : Strength::built_in;
  for (const char* key : {"core.architecture", "core.backend", "core.ci_gfx"}) {
    const auto& [value, origin] = resolver.scope().get(key);
    const bool is_cmake_presets = origin.from_project && origin.source == preset::Source::other;
    if (value.is_true() && !is_cmake_presets) strongest = std::max(strongest, origin.strength);
  }
  return strongest;
}

}  // namespace

TextMap preloaded_variables(Resolver& resolver) {
  TextMap setters;
  for (const std::string& argument : resolver.user_arguments().others) {
    if (!argument.starts_with("-C")) continue;
    const Path file = absolute_from(resolver.build_dir(), argument.substr(2));
    for (const cmake::Call& call : cmake::parse_listfile(read_file(file).value_or(""))) {
      if (!call.arguments.empty()) setters[call.arguments[0]] = format("{}:{}", file, call.line);
    }
  }
  return setters;
}

project::Wishes choose_wishes(Resolver& resolver) {
  const Architectures& architectures = resolver.architectures();
  return {.backend = backend_name(resolver.backend()),
          .gpu = wish_for_gpu(resolver) > Strength::built_in,
          .tests = resolver.scope().is_true("build.turns_on_tests"),
          .targets = architectures.is_open ? gpu::Targets() : architectures.targets};
}

project::Goal choose_goal(Resolver& resolver, const Settings& settings) {
  const Configuration& configuration = settings.configuration;
  const bool is_open = settings.architectures.is_open;
  project::Goal goal{.project = resolver.project_name(),
                     .source_dir = configuration.source_dir,
                     .wishes = choose_wishes(resolver),
                     .toolchain = settings.toolchain,
                     .fixed = preloaded_variables(resolver),
                     .gpu_is_only_default = wish_for_gpu(resolver) < Strength::environment,
                     .backend_is_guess = settings.backend_origin.text == k_no_sign_of_a_gpu,
                     .cxx_is_guess = settings.toolchain.backend == host::Backend::hip &&
                                     configuration.value("GPUBUILD_CXX_COMPILER").empty() &&
                                     configuration.value("CMAKE_CXX_COMPILER").empty() &&
                                     resolver.invocation().variable("CXX").empty(),
                     .list_is_open = is_open,
                     .has_own_list = is_open && project_has_own_list(resolver),
                     .targets_are_native = settings.architectures.is_detected,
                     .host_problem = settings.goal.host_problem};
  for (const Variable& variable : configuration.variables) {
    if (!variable.is_found) goal.fixed[variable.name] = variable.origin.text;
  }
  const Variable* list =
      find_named(configuration.variables, cmake::k_cuda_architecture_variables[0]);
  goal.may_respell = list != nullptr && list->origin.source == preset::Source::built_in_preset;
  return goal;
}

}  // namespace gpubuild::settings
