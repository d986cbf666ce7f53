#include "preset_file.hpp"

#include "gpubuild/util/error.hpp"

namespace gpubuild::preset {
namespace {

constexpr int64_t k_format = 1;

using Kind = TomlNode::Kind;

Expression read_template(const TomlNode& node) {
  switch (node.kind) {
  case Kind::string: return at_place(node.place, [&] { return parse_template(node.text); });
  case Kind::boolean: return Expression::constant(node.boolean());
  case Kind::integer: return Expression::constant(node.integer());
  case Kind::array: {
    std::vector<Expression> items;
    for (const TomlNode& item : node.children) items.push_back(read_template(item));
    return Expression::call(k_make_list, std::move(items));
  }
  default:
    throw usage_error(
        format("'{}' must be a string, a whole number, true, false or a list", node.name),
        "put a version such as 1.2, or a name that holds a dot, in quotes")
        .at(node.place);
  }
}

Expression read_condition(const TomlNode& node) {
  if (node.kind == Kind::boolean) return Expression::constant(node.boolean());
  return at_place(node.place, [&] { return parse_condition(node.string()); });
}

Assignments read_assignments(const TomlNode* table, std::string_view prefix = {}) {
  Assignments assignments;
  if (table == nullptr) return assignments;
  for (const TomlNode& node : table->table()) {
    assignments.push_back({format("{}{}", prefix, node.name), read_template(node), node.place});
  }
  return assignments;
}

// The keys that a rule, an option and a whole file have in common.
Rule read_effects(const TomlNode& node) {
  Rule rule{.set = read_assignments(node.find("build"), "build."),
            .cmake = read_assignments(node.find("cmake")),
            .env = read_assignments(node.find("env")),
            .place = node.place};
  for (const Assignments* variables : {&rule.cmake, &rule.env}) {
    for (const Assignment& variable : *variables) {
      if (variable.name.empty() || has_text(variable.name, "=") || variable.name.starts_with('-')) {
        throw usage_error(format("'{}' is not a variable's name", variable.name))
            .at(variable.place);
      }
    }
  }
  return rule;
}

Rule read_rule(const TomlNode& node) {
  node.allow_only({"when", "set", "cmake", "env", "build", "unset", "error", "warning", "hint"});
  Rule rule = read_effects(node);
  append(rule.set, read_assignments(node.find("set")));
  if (const auto* when = node.find("when")) {
    rule.when = read_condition(*when);
    rule.place = when->place;
  }
  if (const auto* names = node.find("unset")) rule.unset = names->strings();
  if (const auto* text = node.find("error")) rule.error = read_template(*text);
  if (const auto* text = node.find("warning")) rule.warning = read_template(*text);
  if (const auto* text = node.find("hint")) rule.hint = read_template(*text);
  return rule;
}

// What giving the option does. What it looks like on the command line is read when files are
// merged.
void read_option_effects(const TomlNode& option, Layer& layer) {
  if (const auto* value = option.find("default")) {
    layer.defaults.push_back({option.name, read_template(*value), value->place});
  }
  Rule rule = read_effects(option);
  if (const auto* implies = option.find("implies");
      implies != nullptr && implies->kind == Kind::table) {
    append(rule.set, read_assignments(implies));
  } else if (implies != nullptr) {
    for (const std::string& name : implies->strings()) {
      rule.set.push_back({name, Expression::constant(true), implies->place});
    }
  }
  rule.when = {Expression::Kind::name, {}, option_name(option.name)};
  if (!rule.set.empty() || !rule.cmake.empty() || !rule.env.empty()) layer.rules.push_back(rule);
}

Layer read_layer(const TomlNode& node) {
  Layer layer{.name = node.name,
              .values = read_assignments(node.find("values")),
              .rules = {read_effects(node)}};
  if (const auto* options = node.find("options")) {
    for (const TomlNode& option : options->table()) read_option_effects(option, layer);
  }
  append(layer.defaults, read_assignments(node.find("defaults")));
  if (const auto* rules = node.find("rules")) {
    for (const TomlNode& rule : rules->array()) layer.rules.push_back(read_rule(rule));
  }
  return layer;
}

void check_format(const TomlNode& root) {
  const TomlNode* version = root.find("format");
  if (version == nullptr || version->integer() == k_format) return;
  throw usage_error(format("this gpubuild reads format {}, not {}", k_format, version->text),
                    version->integer() > k_format ? "upgrade gpubuild" : "write format = 1")
      .at(version->place);
}

}  // namespace

std::string PresetFile::text(std::string_view key) const {
  const TomlNode* node = root.find(key);
  return node != nullptr ? node->string() : "";
}

PresetFile parse_preset_file(std::string_view text, const std::string& label) {
  PresetFile file{label, parse_toml(text, label)};
  check_format(file.root);
  const Words layer_keys{"description", "defaults", "values", "build", "cmake", "env", "rules"};
  Words file_keys{"format", "extends", "name", "backends", "abbreviate", "options", "profiles"};
  append(file_keys, layer_keys);
  file.root.allow_only(file_keys);
  file.layer = read_layer(file.root);
  if (const auto* profiles = file.root.find("profiles")) {
    for (const TomlNode& profile : profiles->table()) {
      profile.allow_only(layer_keys);
      file.profiles.push_back(read_layer(profile));
    }
  }
  return file;
}

}  // namespace gpubuild::preset
