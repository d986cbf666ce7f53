#include "gpubuild/preset/evaluate.hpp"

#include "gpubuild/gpu/coverage.hpp"
#include "gpubuild/gpu/spelling.hpp"
#include "gpubuild/util/environment.hpp"
#include "gpubuild/util/error.hpp"
#include "gpubuild/util/files.hpp"
#include "gpubuild/util/shell_words.hpp"
#include "gpubuild/util/units.hpp"

namespace gpubuild::preset {
namespace {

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

// Empty for a word such as `all`, which only CMake or the project can expand.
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

  // These leave an operand alone, so that its probe does not run.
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
