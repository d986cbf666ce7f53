#include "cmake_preset_layer.hpp"

#include "gpubuild/base/format.hpp"
#include "gpubuild/base/os/system.hpp"
#include "gpubuild/base/shell_words.hpp"
#include "gpubuild/model/cmake/presets.hpp"

namespace gpubuild::options {
namespace {

using preset::Expression;
using preset::Key;
using preset::Strength;

std::string chosen_name(const Invocation& invocation) {
  if (const auto* typed = invocation.typed("cmake_preset")) return typed->value.text();
  std::string name;
  for (const preset::Layer& layer : invocation.preset.layers) {
    if (const auto* assignment = find_named(layer.defaults, Key("core.cmake_preset").text()))
      name = assignment->value.value.text();
  }
  return name;
}

// CMake takes only one -A and one -T, and the command line's is the stronger.
Words without_overruled(Words arguments, const Invocation& invocation) {
  const preset::Setting* typed = invocation.typed("cmake_arg");
  if (typed == nullptr) return arguments;
  for (const std::string& text : typed->value.list()) {
    for (const std::string& other : cmake::split_arguments(text, os::quoting())) {
      if (!other.starts_with("-A") && !other.starts_with("-T")) continue;
      std::erase_if(arguments,
                    [&](const auto& own) { return own.starts_with(other.substr(0, 2)); });
    }
  }
  return arguments;
}

// What gpubuild has an option for becomes that option's default, so that the flag still works.
preset::Layer settings_layer(const cmake::ConfigurePreset& theirs, const Invocation& invocation,
                             const std::string& place) {
  const auto named = [&](const std::string& name, const preset::Value& value) {
    return preset::Assignment{name, Expression::constant(value), place};
  };
  const auto constant = [&](Key key, const preset::Value& value) {
    return named(key.text(), value);
  };
  preset::Layer layer{
      .strength = Strength::project, .folder = invocation.source_dir, .rules = {{.place = place}}};
  preset::Rule& rule = layer.rules[0];
  if (theirs.generator == "Ninja" || theirs.generator == "Unix Makefiles") {
    layer.defaults.push_back(constant("core.ninja", theirs.generator == "Ninja"));
  } else if (!theirs.generator.empty()) {
    rule.set.push_back(constant("build.generators", Words{"-G " + shell_quote(theirs.generator)}));
  }
  if (!theirs.binary_dir.empty())
    rule.set.push_back(constant("build.directory", theirs.binary_dir.generic_string()));
  if (const Words arguments = without_overruled(theirs.arguments, invocation); !arguments.empty())
    layer.defaults.push_back(constant("core.cmake_arg", arguments));
  for (const cmake::Definition& variable : theirs.variables) {
    if (variable.name == "CMAKE_BUILD_TYPE" &&
        contains(Words{"Debug", "RelWithDebInfo"}, variable.value)) {
      layer.defaults.push_back(constant(
          variable.value == "Debug" ? Key("core.debug") : Key("core.relwithdebinfo"), true));
    } else if (contains(cmake::k_hip_architecture_variables, variable.name) ||
               contains(cmake::k_cuda_architecture_variables, variable.name)) {
      layer.defaults.push_back(constant("core.architecture", variable.value));
    } else {
      rule.cmake.push_back(named(
          variable.type.empty() ? variable.name : format("{}:{}", variable.name, variable.type),
          variable.value));
    }
  }
  return layer;
}

// A configure preset's environment, unlike a gpubuild.toml's [env], replaces what the shell has
// set.
preset::Layer environment_layer(const cmake::ConfigurePreset& theirs, const Path& source_dir,
                                const std::string& place) {
  preset::Rule rule{.place = place};
  for (const auto& [name, value] : theirs.environment)
    rule.env.push_back({name, Expression::constant(value), place});
  return {.strength = Strength::environment, .folder = source_dir, .rules = {rule}};
}

// Makes gpubuild look for compilers and toolkits where CMake will.
void adopt_environment(const cmake::ConfigurePreset& theirs, Invocation& invocation) {
  invocation.environment = overlaid(invocation.environment, theirs.environment);
  for (const cmake::Definition& variable : theirs.variables)
    cmake::export_toolchain(variable, invocation.environment, invocation.rocm_path);
}

}  // namespace

void add_cmake_preset(Invocation& invocation) {
  const std::string name = chosen_name(invocation);
  if (name.empty()) return;
  const cmake::ConfigurePreset theirs =
      cmake::read_configure_preset(invocation.source_dir, name, invocation.environment);
  const std::string place = format("CMakePresets.json ({})", name);

  auto& layers = invocation.preset.layers;
  layers.insert(std::find_if(layers.begin(), layers.end(),
                             [](const auto& l) { return l.strength >= Strength::project; }),
                settings_layer(theirs, invocation, place));
  layers.push_back(environment_layer(theirs, invocation.source_dir, place));

  // Even a dry run asks the toolchain, so only the user may choose a preset that names one.
  if (invocation.typed("cmake_preset") != nullptr) adopt_environment(theirs, invocation);
  // To CMake these variables are only defaults, which the configure preset overrides.
  if (!theirs.generator.empty()) invocation.environment.erase("CMAKE_GENERATOR");
  if (find_named(theirs.variables, "CMAKE_CUDA_ARCHITECTURES") != nullptr)
    invocation.environment.erase("CUDAARCHS");
}

}  // namespace gpubuild::options
