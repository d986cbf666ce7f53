// The meaning of expressions: their operators and functions.
#pragma once

#include "gpubuild/preset/expression.hpp"

namespace gpubuild::preset {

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
