// A preset with all its layers, checked and ready to evaluate.
#pragma once

#include <map>

#include "gpubuild/config/preset/expression.hpp"
#include "gpubuild/config/preset/option.hpp"

namespace gpubuild::preset {

// The preset for a CMake project that has none of its own.
inline const std::string k_generic_preset = "cmake";

// From weakest to strongest.
enum class Strength { built_in, user, project, profile, environment, command_line };

// Where an assignment is written.
enum class Source { other, built_in_preset, preset_file, whole_workspace };

// After linking, the name of whatever expressions can read is a key: "core.NAME" and "option.NAME"
// for options, "value.NAME", "build.NAME" and "fact.NAME".
struct Assignment {
  std::string name;
  Expression value;
  std::string place;
};

using Assignments = std::vector<Assignment>;

struct Rule {
  Expression when = Expression::constant(true);
  Assignments set;  // options, values and build settings
  Assignments cmake;
  Assignments env;
  Assignments packages;  // by distribution family
  Words unset;           // CMake variables
  std::optional<Expression> error;
  std::optional<Expression> problem;  // of the host
  std::optional<Expression> warning;
  std::optional<Expression> hint;
  std::string place;
};

// A step of the preset's own.
struct Step {
  std::string name;
  std::string kind;    // "command", "copy", "remove" or "edit-json"
  std::string anchor;  // the core's step that it runs beside
  bool runs_before = false;
  Rule condition;
  Assignments fields;  // "run", "to", "set.KEY" and so on
};

// One file, or one profile of it. Its unconditional tables and its options' effects are rules too.
struct Layer {
  std::string name;  // of a profile
  Strength strength = Strength::built_in;
  Source source = Source::other;
  Path folder;  // where its relative paths start; empty for the working directory
  Assignments defaults;
  Assignments values;
  std::vector<Rule> rules;
  std::vector<Step> steps;
  Assignments test_sets;

  // Whether it comes from a project's file, and not from a built-in preset or the user's config.
  bool is_from_project() const { return !folder.empty(); }
};

struct Preset {
  std::string name;
  std::string description;
  Words files;     // weakest first
  Words backends;  // in order of preference
  bool project_names_backends = false;
  Words abbreviate;
  Words profiles;
  std::vector<Option> options;
  std::vector<Layer> layers;  // weakest first
  // In a stack, each letter that the members use differently, with its meanings.
  std::map<std::string, Words> ambiguous_letters;

  Words test_set_names() const {
    Words names;
    for (const Layer& layer : layers) {
      for (const Assignment& set : layer.test_sets) append_new(names, set.name);
    }
    return names;
  }

  // The position of one of `options`.
  size_t index_of(const Option& one) const { return static_cast<size_t>(&one - options.data()); }

  const Option* option(std::string_view key) const {
    return find_where(options, [&](const Option& candidate) { return candidate.key == key; });
  }
};

}  // namespace gpubuild::preset
