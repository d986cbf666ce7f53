// Every parser that reads what others wrote, as a function of any bytes. Each throws nothing but a
// std::logic_error, and that only if the parser has broken one of its promises.
#pragma once

#include "gpubuild/base/text.hpp"

namespace gpubuild::test {

struct Parser {
  std::string name;
  void (*read)(std::string_view bytes);
  Words seeds;  // inputs that get far

  // An Error is a fair answer to bad input.
  void feed(std::string_view bytes) const;
};

const std::vector<Parser>& parsers();

}  // namespace gpubuild::test
