// A preset with all its layers, checked and ready to evaluate.
#pragma once

#include "gpubuild/preset/expression.hpp"
#include "gpubuild/preset/option.hpp"

namespace gpubuild::preset {

// From weakest to strongest.
enum class Strength { built_in, user, project, profile, environment, command_line };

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
  Words unset;  // CMake variables
  std::optional<Expression> error;
  std::optional<Expression> warning;
  std::optional<Expression> hint;
  std::string place;
};

// One file, or one profile of it. Its unconditional tables and its options' effects are rules too.
struct Layer {
  std::string name;  // of a profile
  Strength strength = Strength::built_in;
  Path folder;  // where its relative paths start; empty for the working directory
  Assignments defaults;
  Assignments values;
  std::vector<Rule> rules;
};

struct Preset {
  std::string name;
  std::string description;
  Words files;     // weakest first
  Words backends;  // in order of preference
  Words abbreviate;
  Words profiles;
  std::vector<Option> options;
  std::vector<Layer> layers;  // weakest first

  const Option* option(std::string_view key) const {
    return find_where(options, [&](const Option& candidate) { return candidate.key == key; });
  }
};

}  // namespace gpubuild::preset
