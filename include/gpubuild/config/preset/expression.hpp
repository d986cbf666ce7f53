// Conditions and templates. A template is text with conditions' expressions in braces, so both
// parse to one kind of tree, which is then evaluated. The language is described in docs/presets.md.
#pragma once

#include "gpubuild/config/preset/value.hpp"

namespace gpubuild::preset {

struct Expression {
  enum class Kind { constant, name, call };

  Kind kind = Kind::constant;
  Value value;       // of a constant
  std::string name;  // of a name, a function or an operator
  std::vector<Expression> operands;

  static Expression constant(Value value) { return {Kind::constant, std::move(value)}; }
  static Expression call(std::string name, std::vector<Expression> operands) {
    return {Kind::call, {}, std::move(name), std::move(operands)};
  }
};

// Calls that have a syntax of their own.
inline constexpr const char* k_make_list = "[]";
inline constexpr const char* k_make_text = "{}";

// Both throw a usage error without a place.
Expression parse_condition(std::string_view text);
// A template that is one pair of braces keeps the type of what is inside them.
Expression parse_template(std::string_view text);

// What an expression can read.
class Context {
public:
  virtual ~Context() = default;
  // `key` is a name as linking left it.
  virtual Value lookup(const std::string& key) = 0;
  // A function that looks at the host's files or programs.
  virtual Value inspect(const std::string& function, const Words& arguments) = 0;
};

// Throws a usage error for an unknown function or a wrong number of arguments.
void check_call(const Expression& call);

// The expression must be linked. Throws a usage error for a value past the size limit.
Value evaluate(const Expression& expression, Context& context);

}  // namespace gpubuild::preset
