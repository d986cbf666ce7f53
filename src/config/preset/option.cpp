// Values, and their conversion to an option's type.
#include "gpubuild/config/preset/option.hpp"

#include "gpubuild/base/error.hpp"
#include "gpubuild/base/os/system.hpp"
#include "gpubuild/config/preset/setting.hpp"

namespace gpubuild::preset {
namespace {

bool to_flag(const Option& option, const Value& value) {
  const std::string word = lower(value.text());
  if (contains(Words{"on", "true", "yes", "1"}, word)) return true;
  if (contains(Words{"off", "false", "no", "0", ""}, word)) return false;
  throw usage_error(
      format("{} is a switch, and '{}' is neither true nor false", option.name, value.text()),
      "write true or false; on, off, yes, no, 1 and 0 do too");
}

int64_t to_integer(const Option& option, const std::string& text) {
  constexpr int64_t k_largest = 1'000'000'000;
  const auto number = parse_integer(trim(text));
  if (!number || *number < 0 || *number > k_largest) {
    throw usage_error(format("'{}' is not a valid number for {}", text, option.name),
                      format("give a whole number from 0 up, such as {}",
                             number && *number < 0 && *number > -k_largest ? -*number : 8));
  }
  return *number;
}

std::string to_choice(const Option& option, const std::string& text) {
  const auto* found =
      find_where(option.choices, [&](const auto& choice) { return lower(choice) == lower(text); });
  if (found != nullptr) return *found;
  throw usage_error(format("'{}' is not a valid value for {}", text, option.name),
                    did_you_mean(text, option.choices));
}

std::string to_path(std::string text, const Path& folder) {
  // A shell leaves the tilde of --prefix=~/x alone.
  const std::string home = os::home_folder(os::environment()).string();
  if (text.starts_with("~/") && !home.empty()) text.replace(0, 1, home);
  return text.empty() ? "" : absolute_from(folder, text).generic_string();
}

// Pipelines pass lists through layers of quoting, and some of the quotes survive.
Words to_list(const Option& option, const Value& value) {
  Words items;
  for (const std::string& item : split(value.text(), ";,\"'")) {
    append_new(items, option.choices.empty() ? item : to_choice(option, item));
  }
  return items;
}

}  // namespace

bool Value::is_true() const {
  if (is_flag()) return std::get<bool>(m_data);
  if (is_number()) return number() != 0;
  return is_list() ? !std::get<Words>(m_data).empty() : !std::get<std::string>(m_data).empty();
}

std::string Value::text() const {
  if (is_flag()) return is_true() ? "ON" : "OFF";
  if (is_number()) return std::to_string(number());
  return is_list() ? join(std::get<Words>(m_data), ";") : std::get<std::string>(m_data);
}

int64_t Value::number() const {
  return is_number() ? std::get<int64_t>(m_data) : 0;
}

Words Value::list() const {
  if (is_list()) return std::get<Words>(m_data);
  return is_true() ? Words{text()} : Words();
}

std::string option_name(std::string_view spelling) {
  return replace_all(spelling, "-", "_");
}

Value convert(const Option& option, const Value& value, const Path& folder) {
  if (option.type == OptionType::flag) return to_flag(option, value);
  if (value.is_flag() && option.type != OptionType::choice) {
    if (!value.is_true()) return empty_value(option);
    if (!option.implicit)
      throw usage_error(format("{} takes a value, not 'true'", option.name), option.help);
    return convert(option, *option.implicit, folder);
  }
  switch (option.type) {
  case OptionType::integer: return to_integer(option, value.text());
  case OptionType::path: return to_path(value.text(), folder);
  case OptionType::choice: return to_choice(option, value.text());
  case OptionType::list: return to_list(option, value);
  case OptionType::arguments: return value.list();
  default: return value.text();
  }
}

Value empty_value(const Option& option) {
  switch (option.type) {
  case OptionType::flag: return false;
  case OptionType::integer: return int64_t{0};
  case OptionType::list:
  case OptionType::arguments: return Words();
  default: return {};
  }
}

}  // namespace gpubuild::preset
