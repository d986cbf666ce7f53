#include "gpubuild/preset/expression.hpp"

#include "gpubuild/util/error.hpp"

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

}  // namespace

Expression parse_condition(std::string_view text) {
  return Parser(text).whole_condition();
}

Expression parse_template(std::string_view text) {
  return Parser(text).whole_template();
}

}  // namespace gpubuild::preset
