#include "gpubuild/config/preset/scope.hpp"

#include "gpubuild/base/error.hpp"

namespace gpubuild::preset {
namespace {

constexpr size_t k_longest_dependency_chain = 64;

Error circular(Words chain, const std::string& key) {
  chain.erase(chain.begin(), std::find(chain.begin(), chain.end(), key));
  chain.push_back(key);
  for (std::string& name : chain) name = split_once(name, ".").second;
  return usage_error(format("'{}' depends on itself: {}", chain[0], join(chain, " -> ")),
                     "have one of these stop reading the next");
}

bool asks_for(const Expression& expression, const std::string& label) {
  const auto& operands = expression.operands;
  if (expression.name == "in" && operands[1].name == Key("core.ci_labels").text() &&
      operands[0].value.text() == label)
    return true;
  return find_where(operands, [&](const Expression& operand) { return asks_for(operand, label); });
}

}  // namespace

std::string Scope::key_of(Fact fact) {
  return "fact." +
         find_where(k_facts, [&](const FactName& known) { return known.fact == fact; })->name;
}

const Setting& Scope::get(Fact fact) {
  return setting_of(key_of(fact));
}

// Marks the key as being worked out. False if it is the innermost such key already.
bool Scope::enter(const std::string& key) {
  if (!m_unfinished.empty() && m_unfinished.back() == key) return false;
  if (contains(m_unfinished, key)) throw circular(m_unfinished, key);
  if (m_unfinished.size() >= k_longest_dependency_chain) {
    throw usage_error(
        format("more than {} values depend on each other in a row", k_longest_dependency_chain));
  }
  m_unfinished.push_back(key);
  return true;
}

const Setting& Scope::setting_of(const std::string& key) {
  static const Setting k_unset;
  const auto known = m_settings.find(key);
  if (known != m_settings.end() && !contains(m_unfinished, key)) return known->second;
  // A rule that sets a name may read it, and sees its value so far.
  if (!enter(key)) return known != m_settings.end() ? known->second : k_unset;

  Setting& setting = m_settings[key];
  const auto [kind, name] = split_once(key, ".");
  if (kind == "fact") {
    setting = m_facts.fact(find_named(k_facts, name)->fact);
  } else if (key == "env") {
    Words names;
    for (const auto& variable : m_environment) names.push_back(variable.first);
    setting = {names};
  } else if (kind == "env") {
    setting = {gpubuild::lookup(m_environment, name)};
    if (setting.value.is_true()) setting.origin = {Strength::environment, std::string(name)};
  } else {
    setting = without_rules(key);
    apply_rules(key, setting);
  }
  m_unfinished.pop_back();
  return setting;
}

Setting Scope::without_rules(const std::string& key) {
  const Option* option = m_preset.option(key);
  const bool accumulates = option != nullptr && option->type == OptionType::arguments;
  const auto given = m_given.find(key);
  if (given != m_given.end() && !accumulates) return given->second;

  Setting setting{option != nullptr ? empty_value(*option) : Value()};
  const auto replace_with = [&](Setting stronger) {
    if (accumulates) {
      Words all = setting.value.list();
      append(all, stronger.value.list());
      stronger.value = all;
    }
    setting = std::move(stronger);
  };
  for (const Layer& layer : m_preset.layers) {
    for (const auto* assignments : {&layer.defaults, &layer.values}) {
      for (const Assignment& assignment : *assignments) {
        if (assignment.name == key) replace_with(assigned(assignment, layer));
      }
    }
  }
  for (const std::string& name : option != nullptr ? option->from_env : Words()) {
    const std::string text = gpubuild::lookup(m_environment, name);
    if (text.empty()) continue;
    replace_with(
        {at_place(name, [&] { return convert(*option, text, std::filesystem::current_path()); }),
         {Strength::environment, name}});
    break;
  }
  if (given != m_given.end()) replace_with(given->second);
  return setting;
}

void Scope::apply_rules(const std::string& key, Setting& setting) {
  // What was typed stands; only a list can still grow.
  const bool typed = m_given.contains(key);
  if (typed && !setting.value.is_list()) return;
  for (const Layer& layer : m_preset.layers) {
    bool set_by_this_layer =
        find_named(layer.defaults, key) != nullptr && setting.origin.strength <= layer.strength;
    for (const Rule& rule : layer.rules) {
      const Assignment* assignment = find_named(rule.set, key);
      const auto cause = assignment != nullptr ? fires(rule, layer) : std::nullopt;
      if (!cause) continue;
      Setting candidate = assigned(*assignment, layer, *cause);
      if (!overrides(candidate.origin, setting.origin, set_by_this_layer)) continue;
      setting = std::move(candidate);
      set_by_this_layer = true;
    }
  }
}

std::optional<Origin> Scope::fires(const Rule& rule, const Layer& layer) {
  if (!m_fired.contains(&rule)) {
    const Setting condition =
        traced(rule.when, rule.place, {.from_project = layer.is_from_project()});
    // If the rule sets what it reads, the answer from before it did so is there already, and stays.
    m_fired.try_emplace(&rule,
                        condition.value.is_true() ? std::optional(condition.origin) : std::nullopt);
  }
  return m_fired.at(&rule);
}

Setting Scope::evaluate(const Assignment& assignment, const Layer& layer, const Origin& cause) {
  Setting result =
      traced(assignment.value, assignment.place,
             {cause.strength, cause.text, cause.from_project || layer.is_from_project()});
  Origin& origin = result.origin;
  origin.strength = std::max(origin.strength, layer.strength);
  origin.source = layer.source;
  origin.cause = origin.text;
  origin.text = origin.cause.empty() ? assignment.place
                                     : format("{}, from {}", assignment.place, origin.cause);
  return result;
}

Words Scope::effects_of_label(const std::string& label) {
  Words effects;
  for (const Layer& layer : m_preset.layers) {
    for (const Rule& rule : layer.rules) {
      if (!asks_for(rule.when, label) || !fires(rule, layer)) continue;
      for (const Assignment& set : rule.set)
        append_new(effects, format("{}={}", split_once(set.name, ".").second,
                                   setting_of(set.name).value.text()));
      for (const auto* variables : {&rule.cmake, &rule.env}) {
        for (const Assignment& variable : *variables) append_new(effects, variable.name);
      }
    }
  }
  return effects;
}

Setting Scope::assigned(const Assignment& assignment, const Layer& layer, const Origin& cause) {
  Setting result = evaluate(assignment, layer, cause);
  if (const Option* option = m_preset.option(assignment.name)) {
    const Path folder = layer.folder.empty() ? m_home : layer.folder;
    result.value =
        at_place(assignment.place, [&] { return convert(*option, result.value, folder); });
  }
  return result;
}

Setting Scope::traced(const Expression& expression, const std::string& place, const Origin& cause) {
  m_causes.push_back(cause);
  Setting result{at_place(place, [&] { return preset::evaluate(expression, *this); })};
  result.origin = std::move(m_causes.back());
  m_causes.pop_back();
  return result;
}

Value Scope::lookup(const std::string& key) {
  if (contains(m_unfinished, key) && key == key_of(Fact::install_dir)) {
    throw usage_error("install_dir is not known yet, since any CMake variable may set the prefix",
                      "only a step can read it; here, use prefix");
  }
  const Setting& setting = setting_of(key);
  // A built-in default explains nothing that the rule's own line does not.
  const bool is_telling = key.starts_with("fact.") || setting.origin.strength > Strength::built_in;
  if (is_telling && !setting.origin.text.empty() &&
      setting.origin.strength >= m_causes.back().strength) {
    const Origin& origin = setting.origin;
    m_causes.back() = {origin.strength, origin.cause.empty() ? origin.text : origin.cause,
                       m_causes.back().from_project};
  }
  if (setting.origin.from_project) m_causes.back().from_project = true;
  return setting.value;
}

Value Scope::inspect(const std::string& function, const Words& arguments) {
  return m_facts.inspect(function, arguments, m_causes.back().from_project);
}

}  // namespace gpubuild::preset
