#include "gpubuild/config/preset/expression.hpp"
#include "sandbox.hpp"

namespace gpubuild::test {
namespace {

struct Names : preset::Context {
  preset::Value lookup(const std::string& key) override {
    if (key == "list") return Words{"a", "b:x"};
    if (key == "on" || key == "off") return key == "on";
    if (key == "empty") return {};
    throw failure("read " + key);
  }
  preset::Value inspect(const std::string& function, const Words& /*arguments*/) override {
    return function;
  }
};

std::string expand(const std::string& text) {
  Names names;
  return evaluate(preset::parse_template(text), names).text();
}

}  // namespace

TEST_CASE("templates") {
  const std::pair<const char*, const char*> rows[] = {
      {"", ""},
      {"{on}-{off}", "ON-OFF"},
      {"${{X}} {{{list}}}", "${X} {a;b:x}"},
      {"{empty or 'fallback'}", "fallback"},
      {"{on or never_read}{off and never_read}", "ONOFF"},
      {"{if(off, never_read, '}')}", "}"},
      {"{not on or on and not off}", "ON"},
      {"{'a' in list}{'b' in list}{'b' not in list}{'b' in 'abc'}", "ONOFFONON"},
      {"{'3.9' < 3.25}{14 <= '14.0'}{10 > 9}", "ONONON"},
      {"{join(list + ['c', 1], ',')}", "a,b:x,c,1"},
      {"{1 + 2}{'1' + 2}", "312"},
      {"{lacking(list, ':x')}", "a"},
      {"{quote('$O/lib')} {quote('/lib')}", "'$O/lib' /lib"},
      {"{upper(parent('a/b/c'))}{split('x y', ' ')}{replace('a-b', '-', '')}", "A/Bx;yab"},
  };
  for (const auto& [text, expected] : rows) CHECK(expand(text) == expected);
}

TEST_CASE("a malformed expression says what was expected") {
  const std::pair<std::string, const char*> rows[] = {
      {"{on", "expected '}'"},
      {"a } b", "write }}"},
      {"{on && off}", "write 'and' for '&&'"},
      {"{on = off}", "write '==' for '='"},
      {"{'open}", "closing quote"},
      {"{on not list}", "expected 'in'"},
      {"{}", "a name or a value"},
      {"{" + std::string(10000, '(') + "}", "nested more than"},
  };
  for (const auto& row : rows) CHECK(error_of([&] { expand(row.first); }) == Has{row.second});
}

}  // namespace gpubuild::test
