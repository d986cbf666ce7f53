#include "cmake_preset_layer.hpp"

#include "gpubuild/cmake/presets.hpp"
#include "gpubuild/util/error.hpp"
#include "gpubuild/util/shell_words.hpp"

namespace gpubuild::settings {
namespace {

using preset::Expression;

std::string chosen_name(const Invocation& invocation) {
  const std::string key = "core.cmake_preset";
  if (invocation.given.contains(key)) return invocation.given.at(key).value.text();
  std::string name;
  for (const preset::Layer& layer : invocation.preset.layers) {
    if (const auto* assignment = find_named(layer.defaults, key))
      name = assignment->value.value.text();
  }
  return name;
}

}  // namespace

void add_cmake_preset(Invocation& invocation) {
  const std::string name = chosen_name(invocation);
  if (name.empty()) return;
  const cmake::ConfigurePreset theirs =
      cmake::read_configure_preset(invocation.source_dir, name, invocation.environment);
  const std::string place = format("CMakePresets.json ({})", name);
  const auto constant = [&](const std::string& key, const preset::Value& value) {
    return preset::Assignment{key, Expression::constant(value), place};
  };

  // What gpubuild has an option for becomes that option's default, so that the flag still works.
  preset::Layer layer{
      .strength = Strength::project, .folder = invocation.source_dir, .rules = {{.place = place}}};
  preset::Rule& rule = layer.rules[0];
  if (theirs.generator == "Ninja" || theirs.generator == "Unix Makefiles") {
    layer.defaults.push_back(constant("core.ninja", theirs.generator == "Ninja"));
  } else if (!theirs.generator.empty()) {
    rule.set.push_back(constant("build.generators", Words{"-G " + shell_quote(theirs.generator)}));
  }
  if (!theirs.binary_dir.empty())
    rule.set.push_back(constant("build.directory", theirs.binary_dir));
  for (const cmake::Definition& variable : theirs.variables) {
    const bool is_architectures = contains(cmake::k_hip_architecture_variables, variable.name) ||
                                  contains(cmake::k_cuda_architecture_variables, variable.name);
    if (variable.name == "CMAKE_BUILD_TYPE" &&
        contains(Words{"Debug", "RelWithDebInfo"}, variable.value)) {
      layer.defaults.push_back(
          constant(variable.value == "Debug" ? "core.debug" : "core.relwithdebinfo", true));
    } else if (is_architectures && !contains(Words{"all-major", "OFF", "RAPIDS"}, variable.value)) {
      layer.defaults.push_back(constant("core.architecture", variable.value));
    } else {
      rule.cmake.push_back(constant(
          variable.type.empty() ? variable.name : format("{}:{}", variable.name, variable.type),
          variable.value));
    }
  }
  for (const auto& [variable, value] : theirs.environment) {
    // It may build on the user's value, as in "/x:$penv{PATH}", and then replaces that.
    preset::Assignment assignment = constant(variable, value);
    if (const std::string now = lookup(invocation.environment, variable);
        !now.empty() && has_text(value, now)) {
      assignment.value = Expression::call(
          "and", {{Expression::Kind::name, {}, "env." + variable}, assignment.value});
    }
    rule.env.push_back(assignment);
  }

  auto& layers = invocation.preset.layers;
  layers.insert(std::find_if(layers.begin(), layers.end(),
                             [](const auto& l) { return l.strength >= Strength::project; }),
                layer);
}

}  // namespace gpubuild::settings
