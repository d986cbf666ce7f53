// The parser of conditions and templates, and then their functions and their evaluation.
#include "gpubuild/config/preset/expression.hpp"

#include "gpubuild/base/environment.hpp"
#include "gpubuild/base/error.hpp"
#include "gpubuild/base/files.hpp"
#include "gpubuild/base/shell_words.hpp"
#include "gpubuild/base/units.hpp"
#include "gpubuild/model/gpu/spelling.hpp"
#include "gpubuild/model/gpu/target.hpp"

namespace gpubuild::preset {
namespace {

constexpr int k_deepest_nesting = 50;
constexpr int k_most_terms = 500;

class Parser {
public:
  explicit Parser(std::string_view text) : m_text(text), m_rest(text) {}

  Expression whole_condition() {
    Expression result = alternatives();
    if (!skip_spaces().empty()) throw unexpected("an operator");
    return result;
  }

  Expression whole_template() {
    std::vector<Expression> parts;
    std::string plain;
    const auto end_plain_part = [&] {
      if (!plain.empty()) parts.push_back(Expression::constant(std::exchange(plain, {})));
    };
    while (!m_rest.empty()) {
      const char c = take(1)[0];
      if (c != '{' && c != '}') {
        plain += c;
      } else if (m_rest.starts_with(c)) {
        plain += take(1);
      } else if (c == '}') {
        throw usage_error(format("a '}}' in \"{}\" closes nothing", m_text),
                          "write }} for a plain brace");
      } else {
        end_plain_part();
        parts.push_back(alternatives());
        if (!accept("}")) throw unexpected("'}'", "write {{ and }} for plain braces");
      }
    }
    end_plain_part();
    return parts.size() == 1 ? parts[0] : Expression::call(k_make_text, std::move(parts));
  }

private:
  using Level = Expression (Parser::*)();

  std::string_view skip_spaces() {
    take(m_rest.find_first_not_of(k_whitespace));
    return m_rest;
  }

  std::string_view take(size_t count) {
    const std::string_view taken = m_rest.substr(0, count);
    m_rest.remove_prefix(taken.size());
    return taken;
  }

  std::string_view next_word() {
    skip_spaces();
    const auto is_part = [](char c) { return is_name_character(c) || c == '.' || c == '-'; };
    return {m_rest.begin(), std::find_if_not(m_rest.begin(), m_rest.end(), is_part)};
  }

  bool accept(std::string_view token) {
    const bool found =
        is_letter(token[0]) ? next_word() == token : skip_spaces().starts_with(token);
    if (found) take(token.size());
    return found;
  }

  Error unexpected(std::string_view wanted, std::string hint = {}) {
    constexpr std::pair<std::string_view, std::string_view> k_other_languages[] = {
        {"&&", "and"}, {"||", "or"}, {"!", "not"}, {"=", "=="}, {"AND", "and"}, {"OR", "or"}};
    for (const auto& [typed, meant] : k_other_languages) {
      if (skip_spaces().starts_with(typed)) hint = format("write '{}' for '{}'", meant, typed);
    }
    const std::string where = m_rest.empty() ? "the end" : format("'{}'", m_rest.substr(0, 20));
    return usage_error(format("expected {} at {} in \"{}\"", wanted, where, m_text.substr(0, 200)),
                       hint);
  }

  Expression chain(const std::string& symbol, Level operand) {
    Expression left = (this->*operand)();
    while (accept(symbol)) left = binary(symbol, std::move(left), (this->*operand)());
    return left;
  }

  static Expression binary(const std::string& symbol, Expression left, Expression right) {
    Expression result = Expression::call(symbol, {});
    result.operands.push_back(std::move(left));
    result.operands.push_back(std::move(right));
    return result;
  }

  Expression alternatives() { return chain("or", &Parser::conjunction); }
  Expression conjunction() { return chain("and", &Parser::negation); }
  Expression sum() { return chain("+", &Parser::term); }

  Expression negation() {
    if (++m_depth > k_deepest_nesting) {
      throw usage_error(format("an expression is nested more than {} deep", k_deepest_nesting));
    }
    Expression result = accept("not") ? Expression::call("not", {negation()}) : comparison();
    --m_depth;
    return result;
  }

  Expression comparison() {
    Expression left = sum();
    for (const char* symbol : {"==", "!=", "<=", ">=", "<", ">", "in"}) {
      if (accept(symbol)) return binary(symbol, std::move(left), sum());
    }
    if (!accept("not")) return left;
    if (!accept("in")) throw unexpected("'in'");
    return Expression::call("not", {binary("in", std::move(left), sum())});
  }

  std::vector<Expression> items_until(std::string_view close) {
    std::vector<Expression> items;
    while (!accept(close)) {
      if (!items.empty() && !accept(",")) throw unexpected(format("',' or '{}'", close));
      items.push_back(alternatives());
    }
    return items;
  }

  Expression term() {
    if (++m_terms > k_most_terms) {
      throw usage_error(format("an expression has more than {} terms", k_most_terms));
    }
    if (accept("[")) return Expression::call(k_make_list, items_until("]"));
    if (accept("(")) {
      Expression inner = alternatives();
      if (!accept(")")) throw unexpected("')'");
      return inner;
    }
    if (m_rest.starts_with('\'') || m_rest.starts_with('"')) {
      const std::string_view quote = take(1);
      const std::string text(take(m_rest.find(quote)));
      if (take(1).empty()) throw unexpected("a closing quote");
      return Expression::constant(text);
    }
    const std::string word(take(next_word().size()));
    if (word.empty()) throw unexpected("a name or a value");
    if (word == "true" || word == "false") return Expression::constant(word == "true");
    if (const auto number = parse_integer(word)) return Expression::constant(*number);
    if (is_digit(word[0])) return Expression::constant(word);  // a version
    if (accept("(")) return Expression::call(word, items_until(")"));
    return {Expression::Kind::name, {}, replace_all(word, "-", "_")};
  }

  std::string_view m_text;
  std::string_view m_rest;
  int m_depth = 0;
  int m_terms = 0;
};

constexpr size_t k_longest_text = 128 << 10;  // the kernel's limit for one argument
constexpr size_t k_longest_list = 10000;

using Values = std::vector<Value>;

void check_length(size_t length) {
  if (length > k_longest_text) {
    throw usage_error(format("a value grows past {}", format_size(k_longest_text)));
  }
}

Value make_text(const Values& parts) {
  std::string text;
  for (const Value& part : parts) check_length((text += part.text()).size());
  return text;
}

Value make_list(const Values& items) {
  Words list;
  for (const Value& item : items) {
    append(list, item.is_list() ? item.list() : Words{item.text()});
    if (list.size() > k_longest_list) {
      throw usage_error(format("a list grows past {} items", k_longest_list));
    }
  }
  return list;
}

Value add(const Values& v) {
  if (v[0].is_number() && v[1].is_number()) {
    return static_cast<int64_t>(static_cast<uint64_t>(v[0].number()) +
                                static_cast<uint64_t>(v[1].number()));
  }
  return v[0].is_list() || v[1].is_list() ? make_list(v) : make_text(v);
}

Value is_in(const Values& v) {
  return v[1].is_list() ? contains(v[1].list(), v[0].text()) : has_text(v[1].text(), v[0].text());
}

bool is_environment(const Expression& expression) {
  return expression.kind == Expression::Kind::name && expression.name == "env";
}

Value replace(const Values& v) {
  const std::string text = v[0].text();
  const std::string to = v[2].text();
  const size_t removed = text.size() - replace_all(text, v[1].text(), "").size();
  check_length(removed / std::max<size_t>(1, v[1].text().size()) * to.size());
  return replace_all(text, v[1].text(), to);
}

Value join_list(const Values& v) {
  check_length(v[0].list().size() * v[1].text().size());
  return join(v[0].list(), v[1].text());
}

Value lacking(const Values& v) {
  Words items = v[0].list();
  std::erase_if(items, [&](const std::string& item) { return has_text(item, v[1].text()); });
  return items;
}

// spelled_like() gives nothing for a word such as `all`, which only CMake or the project can
// expand.
Value spelled_like(const Values& v) {
  return gpu::spelled_like(gpu::parse_cmake_names(split(v[0].text(), ";")), v[1].text());
}

int order(const Values& v) {
  return compare_versions(v[0].text(), v[1].text());
}

struct Function {
  std::string_view name;
  int arguments;                  // -1: any number
  Value (*apply)(const Values&);  // null: the context's, unless evaluate has its own way
};

constexpr Function k_functions[] = {
    {"or", 2, nullptr},
    {"and", 2, nullptr},
    {"if", 3, nullptr},
    {k_make_list, -1, make_list},
    {k_make_text, -1, make_text},
    {"+", 2, add},
    {"in", 2, is_in},
    {"not", 1, [](const Values& v) -> Value { return !v[0].is_true(); }},
    {"==", 2, [](const Values& v) -> Value { return v[0].text() == v[1].text(); }},
    {"!=", 2, [](const Values& v) -> Value { return v[0].text() != v[1].text(); }},
    {"<", 2, [](const Values& v) -> Value { return order(v) < 0; }},
    {"<=", 2, [](const Values& v) -> Value { return order(v) <= 0; }},
    {">", 2, [](const Values& v) -> Value { return order(v) > 0; }},
    {">=", 2, [](const Values& v) -> Value { return order(v) >= 0; }},
    {"join", 2, join_list},
    {"lacking", 2, lacking},
    {"replace", 3, replace},
    {"spelled_like", 2, spelled_like},
    {"split", 2, [](const Values& v) -> Value { return split(v[0].text(), v[1].text()); }},
    {"lower", 1, [](const Values& v) -> Value { return lower(v[0].text()); }},
    {"upper", 1, [](const Values& v) -> Value { return upper(v[0].text()); }},
    {"quote", 1, [](const Values& v) -> Value { return shell_quote(v[0].text()); }},
    {"parent", 1,
     [](const Values& v) -> Value { return Path(v[0].text()).parent_path().generic_string(); }},
    {"first", 1, [](const Values& v) -> Value { return v[0].is_true() ? v[0].list()[0] : ""; }},
    {"exists", 1, nullptr},
    {"glob", 1, nullptr},
    {"only", 1, nullptr},
    {"value_in", 2, nullptr},
    {"program", 1, nullptr},
    {"output", 2, nullptr},
    {"version_of", 1, nullptr},
};

}  // namespace

Expression parse_condition(std::string_view text) {
  return Parser(text).whole_condition();
}

Expression parse_template(std::string_view text) {
  return Parser(text).whole_template();
}

void check_call(const Expression& call) {
  const Function* function = find_named(k_functions, call.name);
  if (function == nullptr) {
    throw usage_error(format("unknown function '{}'", call.name),
                      did_you_mean(call.name, names_of(k_functions)));
  }
  const auto wanted = static_cast<size_t>(function->arguments);
  if (function->arguments >= 0 && call.operands.size() != wanted) {
    throw usage_error(format("{}() takes {}", call.name, counted(wanted, "argument")));
  }
}

Value evaluate(const Expression& expression, Context& context) {
  if (expression.kind == Expression::Kind::constant) return expression.value;
  const std::string& name = expression.name;
  if (expression.kind == Expression::Kind::name) return context.lookup(name);

  // `and`, `or` and if() evaluate only the operands that they need, so that no other probe runs.
  const auto operand = [&](size_t index) { return evaluate(expression.operands[index], context); };
  if (name == "if") return operand(operand(0).is_true() ? 1 : 2);
  if (name == "and" || name == "or") {
    const Value left = operand(0);
    return left.is_true() == (name == "or") ? left : operand(1);
  }

  if (name == "in" && is_environment(expression.operands[1])) {
    const std::string variable = operand(0).text();
    return names_variable(operand(1).list(), variable);
  }

  Values values;
  Words texts;
  size_t length = 0;
  for (size_t index = 0; index < expression.operands.size(); ++index) {
    values.push_back(operand(index));
    texts.push_back(values.back().text());
    check_length(length += texts.back().size());
  }
  const Function* function = find_named(k_functions, name);
  return function->apply != nullptr ? function->apply(values) : context.inspect(name, texts);
}

}  // namespace gpubuild::preset
