#include "preset_file.hpp"

#include "gpubuild/base/error.hpp"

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
            .packages = read_assignments(node.find("packages")),
            .place = node.place};
  if (const auto* packages = node.find("packages"))
    packages->allow_only({"debian", "fedora", "suse", "windows"});
  for (const Assignments* variables : {&rule.cmake, &rule.env}) {
    for (const Assignment& variable : *variables) {
      if (variable.name.empty() || has_text(variable.name, "=") || variable.name.starts_with('-')) {
        throw usage_error(format("'{}' is not a variable's name", variable.name),
                          "write NAME = \"value\", without a -D")
            .at(variable.place);
      }
    }
  }
  return rule;
}

Rule read_rule(const TomlNode& node) {
  node.allow_only({"when", "set", "cmake", "env", "build", "packages", "unset", "error", "problem",
                   "warning", "hint"});
  Rule rule = read_effects(node);
  append(rule.set, read_assignments(node.find("set")));
  if (const auto* when = node.find("when")) {
    rule.when = read_condition(*when);
    rule.place = when->place;
  }
  if (const auto* names = node.find("unset")) rule.unset = names->strings();
  if (const auto* text = node.find("error")) rule.error = read_template(*text);
  if (const auto* text = node.find("problem")) rule.problem = read_template(*text);
  if (const auto* text = node.find("warning")) rule.warning = read_template(*text);
  if (const auto* text = node.find("hint")) rule.hint = read_template(*text);
  return rule;
}

void read_step_place(const TomlNode& node, Step& step) {
  const Words anchors{"configure", "build", "test", "install", "package"};
  const TomlNode* name = node.find("name");
  const TomlNode* before = node.find("before");
  const TomlNode* anchor = before != nullptr ? before : node.find("after");
  step.name = name != nullptr ? name->string() : "";
  step.anchor = anchor != nullptr ? anchor->string() : "build";
  step.runs_before = before != nullptr;
  if (step.name.empty() || contains(anchors, step.name) ||
      contains(Words{"dependencies", "recover", "distribute", "system-install", "cleanup"},
               step.name)) {
    throw usage_error(step.name.empty()
                          ? "a step needs a name"
                          : format("'{}' is the name of one of gpubuild's own steps", step.name),
                      R"(give it one of its own, as in name = "copy-kernels")");
  }
  if (before != nullptr && node.find("after") != nullptr)
    throw usage_error("a step has 'before' or 'after', not both");
  if (!contains(anchors, step.anchor))
    throw usage_error(format("unknown step '{}'", step.anchor), did_you_mean(step.anchor, anchors));
}

Step read_step(const TomlNode& node) {
  node.allow_only({"name", "when", "before", "after", "cwd", "run", "copy", "to", "remove",
                   "edit_json", "set", "append"});
  Step step{.condition = {.place = node.place}};
  read_step_place(node, step);
  if (const auto* when = node.find("when"))
    step.condition = {.when = read_condition(*when), .place = when->place};
  Words kinds;
  for (const TomlNode& field : node.table()) {
    if (contains(Words{"run", "copy", "remove", "edit_json"}, field.name))
      kinds.push_back(field.name);
    if (field.name == "set" || field.name == "append") {
      append(step.fields, read_assignments(&field, field.name + "."));
    } else if (!contains(Words{"name", "when", "before", "after"}, field.name)) {
      step.fields.push_back({field.name, read_template(field), field.place});
    }
  }
  if (kinds.size() != 1)
    throw usage_error("a step has exactly one of 'run', 'copy', 'remove' and 'edit_json'");
  if ((kinds[0] == "copy") != (node.find("to") != nullptr))
    throw usage_error("'copy' and 'to' go together");
  if (kinds[0] == "run" && node.find("run")->kind != Kind::array) {
    throw usage_error("'run' must be a list, since no shell splits it",
                      R"(write run = ["program", "argument"])");
  }
  step.kind = kinds[0] == "run" ? "command" : replace_all(kinds[0], "_", "-");
  return step;
}

// Turns an option's default and its effects into parts of the layer. declare_options reads the
// rest.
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
  if (!rule.set.empty() || !rule.cmake.empty() || !rule.env.empty() || !rule.packages.empty())
    layer.rules.push_back(rule);
}

Layer read_layer(const TomlNode& node) {
  Layer layer{.name = node.name,
              .values = read_assignments(node.find("values")),
              .rules = {read_effects(node)},
              .test_sets = read_assignments(node.find("test_sets"))};
  if (const auto* options = node.find("options")) {
    for (const TomlNode& option : options->table()) read_option_effects(option, layer);
  }
  append(layer.defaults, read_assignments(node.find("defaults")));
  if (const auto* rules = node.find("rules")) {
    for (const TomlNode& rule : rules->array()) layer.rules.push_back(read_rule(rule));
  }
  if (const auto* steps = node.find("steps")) {
    for (const TomlNode& step : steps->array())
      layer.steps.push_back(at_place(step.place, [&] { return read_step(step); }));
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
  const Words layer_keys{"description", "defaults", "values", "build", "cmake",
                         "env",         "packages", "rules",  "steps", "test_sets"};
  Words file_keys{"format",  "extends",  "name",      "backends", "abbreviate",
                  "options", "profiles", "workspace", "member"};
  append(file_keys, layer_keys);
  file.root.allow_only(file_keys);
  file.layer = read_layer(file.root);
  if (const auto* profiles = file.root.find("profiles")) {
    for (const TomlNode& profile : profiles->table()) {
      profile.allow_only(layer_keys);
      file.profiles.push_back(read_layer(profile));
    }
  }
  if (const auto* members = file.root.find("member")) {
    if (file.root.find("workspace") == nullptr) {
      throw usage_error("only a workspace has members",
                        R"(add [workspace] with members = ["FOLDER"])")
          .at(members->place);
    }
    for (const TomlNode& member : members->table()) {
      member.allow_only(with(layer_keys, {"needs", "preset"}));
      file.members.push_back(read_layer(member));
    }
  }
  return file;
}

}  // namespace gpubuild::preset
