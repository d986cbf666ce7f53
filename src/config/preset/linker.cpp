#include "linker.hpp"

#include "gpubuild/base/error.hpp"
#include "gpubuild/config/preset/expression.hpp"
#include "gpubuild/config/preset/keys.hpp"

namespace gpubuild::preset {
namespace {

// No file can set these options, which choose the files or say what kind of run this is.
constexpr Key k_command_line_only[] = {"core.preset",    "core.profile", "core.src_path",
                                       "core.help",      "core.version", "core.dry_run",
                                       "core.host_file", "core.json"};

bool is_build_switch(const std::string& name) {
  constexpr Key k_switches[] = {"build.uses_architectures",
                                "build.expands_all",
                                "build.turns_on_tests",
                                "build.dependencies",
                                "build.install",
                                "build.package",
                                "build.cleanup"};
  return find_where(k_switches, [&](Key key) { return key.text() == name; });
}

// Refuses a value that is written out and does not fit the option. A template may still give a
// list, since `and` and `or` return an operand.
void check_literal(const Option& option, const Expression& value) {
  if (value.kind == Expression::Kind::constant) convert(option, value.value, "/");
  // A preset's own string may be a list for CMake.
  const bool takes_list = option.type == OptionType::list || option.type == OptionType::arguments ||
                          (option.type == OptionType::string && !option.is_core()) ||
                          option.is("core.architecture") || option.is("core.slice_of");
  if (takes_list || value.kind != Expression::Kind::call || value.name != k_make_list) return;
  throw usage_error(
      format("{} takes one value, not a list", option.name),
      option.type == OptionType::flag ? "write true or false" : "remove the brackets");
}

}  // namespace

void Linker::link(Layer& layer, const std::function<bool(const std::string&)>& is_optional) {
  m_is_optional = is_optional;
  if (m_build_settings.empty()) m_build_settings = names_of(layer.rules.front().set);
  for (const Assignment& value : layer.values) {
    const std::string name = option_name(value.name);
    if (own_key(name).starts_with("option.")) {
      throw usage_error(format("'{}' is an option", name), "set it in [defaults]").at(value.place);
    }
    append_new(m_values, name);
  }
  link_assignments(layer.defaults, true);
  link_assignments(layer.values, true);
  link_assignments(layer.test_sets, false);
  for (Rule& rule : layer.rules) {
    at_place(rule.place, [&] {
      link_expression(rule.when);
      for (auto* text : {&rule.error, &rule.problem, &rule.warning, &rule.hint}) {
        if (*text) link_expression(**text);
      }
    });
    link_assignments(rule.set, true);
    link_assignments(rule.cmake, false);
    link_assignments(rule.env, false);
    link_assignments(rule.packages, false);
  }
  for (Step& step : layer.steps) {
    at_place(step.condition.place, [&] { link_expression(step.condition.when); });
    link_assignments(step.fields, false);
  }
}

// A preset's own names come first, so that nothing new in the core changes their meaning.
std::string Linker::own_key(const std::string& name) const {
  if (contains(m_values, name)) return "value." + name;
  const auto* option =
      find_where(m_options, [&](const Option& o) { return o.name == name && !o.is_core(); });
  return option != nullptr ? option->key : "";
}

Words Linker::settable_names() const {
  Words names = names_of(m_options);
  append(names, m_values);
  return names;
}

std::string Linker::unknown(const std::string& name, std::string_view what,
                            const Words& known) const {
  if (m_is_optional && m_is_optional(name)) return "value." + name;
  std::string hint = did_you_mean(name, known);
  if (hint.empty() && name == upper(name)) {
    hint =
        format("write env.{0} for the environment variable, or {{{{{0}}}}} for plain braces", name);
  }
  throw usage_error(format("unknown {} '{}'", what, name), hint);
}

std::string Linker::key_to_read(const std::string& name) const {
  if (name == "env" || name.starts_with("env.") || contains(m_build_settings, name)) return name;
  if (std::string key = own_key(name); !key.empty()) return key;
  if (find_named(k_facts, name) != nullptr) return "fact." + name;
  if (find_named(m_options, name) != nullptr) return "core." + name;
  Words known = settable_names();
  append(known, names_of(k_facts));
  append(known, m_build_settings);
  append(known, {"true", "false"});
  return unknown(name, "name", known);
}

std::string Linker::key_to_set(const std::string& name) const {
  if (name.starts_with("build.")) {
    return contains(m_build_settings, name) ? name : unknown(name, "key", m_build_settings);
  }
  if (std::string key = own_key(name); !key.empty()) return key;
  if (find_named(m_options, name) == nullptr) return unknown(name, "option", settable_names());
  if (find_where(k_command_line_only, [&](Key key) { return key.text() == "core." + name; })) {
    throw usage_error(format("'{}' can only be given on the command line", name),
                      "remove this line");
  }
  return "core." + name;
}

void Linker::link_assignments(Assignments& assignments, bool sets_names) const {
  for (Assignment& assignment : assignments) {
    at_place(assignment.place, [&] {
      link_expression(assignment.value);
      if (!sets_names) return;
      assignment.name = key_to_set(option_name(assignment.name));
      const auto* option =
          find_where(m_options, [&](const Option& o) { return o.key == assignment.name; });
      if (option != nullptr) {
        check_literal(*option, assignment.value);
      } else if (is_build_switch(assignment.name)) {
        const Option as_switch{.name = assignment.name};
        check_literal(as_switch, assignment.value);
        if (assignment.value.kind == Expression::Kind::constant)
          assignment.value.value = convert(as_switch, assignment.value.value, {});
      }
    });
  }
}

void Linker::link_expression(Expression& expression) const {
  if (expression.kind == Expression::Kind::name) expression.name = key_to_read(expression.name);
  if (expression.kind != Expression::Kind::call) return;
  check_call(expression);
  for (Expression& operand : expression.operands) link_expression(operand);
  if (expression.name == "==" || expression.name == "!=" || expression.name == "in") {
    check_comparison(expression.operands[0], expression.operands[1]);
    if (expression.name != "in") check_comparison(expression.operands[1], expression.operands[0]);
  }
}

// Refuses a comparison that can never be true, such as `build_type == 'debug'`.
void Linker::check_comparison(const Expression& name, const Expression& other) const {
  if (name.kind != Expression::Kind::name) return;
  if (other.name == k_make_list) {
    for (const Expression& item : other.operands) check_comparison(name, item);
  }
  if (other.kind != Expression::Kind::constant) return;
  const auto [kind, plain] = split_once(name.name, ".");
  const auto* option = find_where(m_options, [&](const Option& o) { return o.key == name.name; });
  const Words choices = kind == "fact" ? find_named(k_facts, plain)->choices
                        : option != nullptr && option->type == OptionType::choice ? option->choices
                                                                                  : Words();
  const std::string text = other.value.text();
  if (!choices.empty() && !text.empty() && !contains(choices, text)) {
    throw usage_error(format("{} is never '{}'", plain, text), did_you_mean(text, choices));
  }
}

}  // namespace gpubuild::preset
