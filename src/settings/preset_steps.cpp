#include "choices.hpp"

namespace gpubuild::settings {
namespace {

class StepReader {
public:
  StepReader(Resolver& resolver, const preset::Layer& layer, const preset::Step& step)
      : m_resolver(resolver), m_layer(layer), m_step(step) {}

  ExtraStep read() {
    ExtraStep step{m_step.name, m_step.anchor, m_step.runs_before, m_step.kind};
    step.cwd = paths("cwd").empty() ? m_resolver.source_dir() : Path(paths("cwd")[0]);
    if (step.kind == "command") {
      step.arguments = words("run");
    } else if (step.kind == "remove") {
      step.arguments = paths("remove");
    } else if (step.kind == "copy") {
      step.arguments = paths("to");
      append(step.arguments, paths("copy"));
    } else {
      step.arguments = paths("edit_json");
      add_edits(step.arguments);
    }
    if (step.arguments.empty())
      throw usage_error(format("the step {} has nothing to work on", step.name))
          .at(m_step.condition.place);
    return step;
  }

private:
  Words evaluate(const preset::Assignment& field) {
    return m_resolver.scope().evaluate(field, m_layer).value.list();
  }

  Words words(std::string_view key) {
    const preset::Assignment* field = find_named(m_step.fields, key);
    return field != nullptr ? evaluate(*field) : Words();
  }

  Words paths(std::string_view key) {
    Words names = words(key);
    for (std::string& name : names)
      name = absolute_from(m_resolver.source_dir(), name).generic_string();
    return names;
  }

  // "KEY=VALUE" and "KEY+=WORDS", as the action takes them.
  void add_edits(Words& arguments) {
    for (const preset::Assignment& field : m_step.fields) {
      const auto [operation, key] = split_once(field.name, ".");
      if (operation == "set") arguments.push_back(format("{}={}", key, join(evaluate(field), ";")));
      for (const std::string& item : operation == "append" ? evaluate(field) : Words())
        append_new(arguments, format("{}+={}", key, item));
    }
  }

  Resolver& m_resolver;
  const preset::Layer& m_layer;
  const preset::Step& m_step;
};

}  // namespace

std::vector<ExtraStep> choose_extra_steps(Resolver& resolver, const Work& work) {
  std::vector<ExtraStep> steps;
  for (const preset::Layer& layer : resolver.scope().preset().layers) {
    for (const preset::Step& step : layer.steps) {
      const bool anchor_runs = (step.anchor != "install" || work.install) &&
                               (step.anchor != "test" || work.test) &&
                               (step.anchor != "package" || !work.package_formats.empty());
      if (anchor_runs && resolver.scope().fires(step.condition, layer))
        steps.push_back(StepReader(resolver, layer, step).read());
    }
  }
  return steps;
}

}  // namespace gpubuild::settings
