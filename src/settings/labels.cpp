#include "choices.hpp"

namespace gpubuild::settings {
namespace {

using preset::Expression;

bool asks_for(const Expression& expression, const std::string& label) {
  const auto& operands = expression.operands;
  if (expression.name == "in" && operands[1].name == "core.ci_labels" &&
      operands[0].value.text() == label)
    return true;
  return find_where(operands, [&](const Expression& operand) { return asks_for(operand, label); });
}

Words effects_of(Scope& scope, const std::string& label) {
  Words effects;
  for (const preset::Layer& layer : scope.preset().layers) {
    for (const preset::Rule& rule : layer.rules) {
      if (!asks_for(rule.when, label) || !scope.fires(rule, layer)) continue;
      for (const preset::Assignment& set : rule.set)
        append_new(effects,
                   format("{}={}", split_once(set.name, ".").second, scope.text(set.name)));
      for (const auto* variables : {&rule.cmake, &rule.env}) {
        for (const preset::Assignment& variable : *variables) append_new(effects, variable.name);
      }
    }
  }
  return effects;
}

}  // namespace

void explain_labels(Resolver& resolver) {
  for (const std::string& label : resolver.scope().get("core.ci_labels").value.list()) {
    const Words effects = effects_of(resolver.scope(), label);
    resolver.notices().note(effects.empty()
                                ? format("the label '{}' does nothing in this build", label)
                                : format("the label '{}' sets {}", label, join(effects, ", ")));
  }
}

}  // namespace gpubuild::settings
